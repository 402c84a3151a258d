add_subdirectory(fuzz)

find_package(OpenCL REQUIRED)
add_executable(example_reduce ${PROJECT_SOURCE_DIR}/examples/reduce.c)
target_link_libraries(example_reduce PRIVATE OpenCL::OpenCL)
set_target_properties(example_reduce PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
