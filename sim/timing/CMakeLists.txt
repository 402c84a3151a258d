add_library(cruller_sim_timing STATIC costs.cpp model.cpp)
target_link_libraries(cruller_sim_timing PUBLIC cruller_gen_isa)

add_test(NAME sim_calibration
  COMMAND /usr/bin/python3 -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/tests/test_calibration.py)
set_tests_properties(sim_calibration PROPERTIES TIMEOUT 300 ENVIRONMENT CRULLER_BUILD=${PROJECT_BINARY_DIR})
