cruller_unit_test(runtime_test SOURCES binary_test.cpp gpu_test.cpp printf_test.cpp LIBRARIES cruller_gpu)

# Its own write() and operator new stand in for the libraries'.
add_executable(guest_test cache_write_test.cpp fork_test.cpp guest_test.cpp host.cpp host_memory_test.cpp)
target_link_libraries(guest_test PRIVATE cruller_harness GTest::gmock GTest::gtest_main ${CMAKE_DL_LIBS})
target_compile_definitions(guest_test PRIVATE CRULLER_LIBRARY="$<TARGET_FILE:cruller>")
target_compile_options(guest_test PRIVATE -O0)
set_target_properties(guest_test PROPERTIES
  ENABLE_EXPORTS ON CXX_VISIBILITY_PRESET default RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# For test_faults.py.
add_executable(lack_of_memory lack_of_memory.cpp)
target_link_libraries(lack_of_memory PRIVATE cruller_harness)
target_compile_options(lack_of_memory PRIVATE -O0)
set_target_properties(lack_of_memory PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

function(driver_test name)
  add_test(NAME runtime_${name} COMMAND ${ARGN})
  set_tests_properties(runtime_${name} PROPERTIES TIMEOUT 300
    ENVIRONMENT "CRULLER_BUILD=${PROJECT_BINARY_DIR};XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache;OCL_ICD_VENDORS=${PROJECT_BINARY_DIR}/cruller.icd")
endfunction()

driver_test(guest cruller-sim --strict $<TARGET_FILE:guest_test>)
driver_test(launch_soak cruller-sim --no-exec --strict $<TARGET_FILE:launch_soak> 200000)
file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script ${scripts})
  string(REGEX REPLACE ".*/test_(.*)\\.py" "\\1" topic ${script})
  # Debian's Python is the one that has PyOpenCL.
  driver_test(${topic} /usr/bin/python3 -B -m pytest -q -p no:cacheprovider ${script})
endforeach()

cruller_parser_fuzzer(printf_fuzzer SOURCES printf_fuzzer.cpp ../gpu/printf.cpp LIBRARIES cruller_gpu)

# Only a binary of this very build is read to its end.
add_custom_command(OUTPUT seed.bin DEPENDS cruller-cc cruller_builtins binary_seed.cl
  COMMAND cruller-cc --options -cl-std=CL3.0 ${CMAKE_CURRENT_SOURCE_DIR}/binary_seed.cl -o seed.bin)
add_custom_target(binary_seed DEPENDS seed.bin)
cruller_parser_fuzzer(binary_fuzzer
  SOURCES binary_fuzzer.cpp ${PROJECT_SOURCE_DIR}/include/binary.cpp ${PROJECT_SOURCE_DIR}/include/consistency.cpp
  LIBRARIES cruller_include cruller_gen SEEDS binaries/version-1.bin ${CMAKE_CURRENT_BINARY_DIR}/seed.bin)
add_dependencies(binary_fuzzer binary_seed)
