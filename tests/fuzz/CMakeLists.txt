add_executable(fuzz_run main.cpp values.cpp generate.cpp print.cpp evaluate.cpp shrink.cpp)
target_link_libraries(fuzz_run PRIVATE cruller_harness)
target_compile_options(fuzz_run PRIVATE -ffp-contract=off)
# Only the reference is worth the time that optimising takes.
set_source_files_properties(main.cpp generate.cpp print.cpp shrink.cpp PROPERTIES COMPILE_OPTIONS -O0)
