cruller_unit_test(runtime_test SOURCES gpu_test.cpp printf_test.cpp LIBRARIES cruller_gpu)

# Debian's Python is the one that has PyOpenCL.
set(pytest /usr/bin/python3 -B -m pytest -q -p no:cacheprovider)
add_test(NAME runtime_process COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/test_process.py)
add_test(NAME runtime_suites COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/test_suites.py)
add_test(NAME runtime_launch_soak COMMAND cruller-sim --no-exec --strict $<TARGET_FILE:launch_soak> 200000)
set_tests_properties(runtime_process runtime_suites runtime_launch_soak PROPERTIES TIMEOUT 300
  ENVIRONMENT "CRULLER_BUILD=${PROJECT_BINARY_DIR};XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache;OCL_ICD_VENDORS=${PROJECT_BINARY_DIR}/cruller.icd")
