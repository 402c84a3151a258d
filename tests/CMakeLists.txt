add_subdirectory(fuzz)

find_package(OpenCL REQUIRED)
add_executable(example_reduce ${PROJECT_SOURCE_DIR}/examples/reduce.c)
target_link_libraries(example_reduce PRIVATE OpenCL::OpenCL)
set_target_properties(example_reduce PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# end_to_end_test(NAME [MODE flag] COMMAND word...): a test that has this tree's driver, with the compiler's
# validator on, one more CRULLER_DEBUG flag if it names one, and a cache that starts empty.
set(cache ${CMAKE_CURRENT_BINARY_DIR}/cache)
add_test(NAME empty_cache COMMAND ${CMAKE_COMMAND} -E rm -rf ${cache})
set_tests_properties(empty_cache PROPERTIES FIXTURES_SETUP cache)
function(end_to_end_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "MODE" "COMMAND")
  string(JOIN "," debug validate ${arg_MODE})
  set(environment OCL_ICD_VENDORS=${PROJECT_BINARY_DIR}/cruller.icd CRULLER_BUILD=${PROJECT_BINARY_DIR}
      CRULLER_DEBUG=${debug} XDG_CACHE_HOME=${cache})
  add_test(NAME ${name} COMMAND ${arg_COMMAND})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 FIXTURES_REQUIRED cache ENVIRONMENT "${environment}")
endfunction()

set(simulated cruller-sim --strict)
# Debian's Python is the one that has PyOpenCL.
set(python /usr/bin/python3 -B)
set(pytest ${python} -m pytest -q -p no:cacheprovider)
set(scripts ${PROJECT_SOURCE_DIR}/scripts)

# utests(NAME FILTER [GPU name] [MODE flag]): also logs the instruction forms that it meets, for witnessed_forms().
function(utests name filter)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "GPU;MODE" "")
  if(NOT arg_GPU)
    set(arg_GPU skl)
  endif()
  set(log ${CMAKE_CURRENT_BINARY_DIR}/${name}.forms)
  end_to_end_test(utests_${name} MODE ${arg_MODE}
    COMMAND ${simulated} --gpu ${arg_GPU} --forms ${log} $<TARGET_FILE:utest_run> --gtest_filter=${filter})
  set_tests_properties(utests_${name} PROPERTIES FIXTURES_SETUP forms_${arg_GPU})
  set_property(DIRECTORY APPEND PROPERTY logs_${arg_GPU} ${log})
endfunction()

# witnessed_forms(NAME GPU): every form that the utests() above it met on GPU has a witness or a source.
function(witnessed_forms name gpu)
  get_property(logs DIRECTORY PROPERTY logs_${gpu})
  add_test(NAME ${name} COMMAND ${python} ${scripts}/check_forms.py --gpu ${gpu} ${logs})
  set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED forms_${gpu})
endfunction()

utests(compiler compiler.*:language.*)
utests(builtins builtins.*)
utests(runtime runtime.*)
end_to_end_test(fuzz COMMAND ${simulated} $<TARGET_FILE:fuzz_run> --count 100)
set(seed 100)
foreach(mode simd8 simd16 simd32 spill)
  # The tests of math on every half spend their time in MPFR, so they run only once.
  utests(${mode} *-builtins.*_half MODE ${mode})
  end_to_end_test(fuzz_${mode} MODE ${mode} COMMAND ${simulated} $<TARGET_FILE:fuzz_run> --seed ${seed} --count 50)
  math(EXPR seed "${seed} + 50")
endforeach()
witnessed_forms(witnessed_forms skl)

# A sample on one GPU of each other generation.
set(filter language.*:*.runtime_kernel_access_*:*.runtime_every_format_*:*.runtime_samplers:*.runtime_profiling)
foreach(gpu ivb hsw bdw icl)
  utests(${gpu} ${filter} GPU ${gpu})
  witnessed_forms(witnessed_forms_${gpu} ${gpu})
endforeach()

# A sample: docs/opencl-c.md has the command for all.
end_to_end_test(utests_spirv COMMAND ${simulated} $<TARGET_FILE:utest_run> --spirv
                --gtest_filter=compiler.*:builtins.*image*:builtins.*pipe*:builtins.*atomic*:builtins.*_uint)
end_to_end_test(benchmarks COMMAND ${simulated} $<TARGET_FILE:benchmark_run> --once --host-clock)
# The counts that are kept are those of this LLVM.
if(CRULLER_LLVM_VERSION MATCHES "^22\\.")
  end_to_end_test(kernel_counts COMMAND ${scripts}/kernel_counts.py)
endif()

foreach(topic commands comparison families info install kernels limits scripts)
  end_to_end_test(${topic} COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.py)
endforeach()
# These call OpenCL themselves.
foreach(topic pyopencl spirv)
  end_to_end_test(${topic} COMMAND ${simulated} ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.py)
endforeach()
end_to_end_test(sharing COMMAND xvfb-run -a -s -noreset ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/sharing)

# The PyOpenCL tests of --quick run in runtime_suites.
end_to_end_test(applications
  COMMAND ${python} ${scripts}/check_applications.py --build ${PROJECT_BINARY_DIR} ffmpeg opencv)

# A sample of the long suites under the two witnesses.
set(sample "^program@execute@(for-loop|switch-case|local-memory|calls|atomic_add-local|bswap|get-global-id)$")
set(conformance ${python} ${scripts}/conformance.py --build ${PROJECT_BINARY_DIR} --jobs 1)
end_to_end_test(conformance_intel COMMAND ${conformance} intel
  --match "${sample}|^utest@(compiler_workgroup_broadcast|compiler_half_dot|builtin_sub_group_id|builtin_image2d)$")
end_to_end_test(conformance_rusticl COMMAND ${conformance} rusticl --match ${sample})

add_test(NAME layers COMMAND ${python} ${scripts}/check_layers.py)
