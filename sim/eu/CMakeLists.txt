add_library(cruller_sim_eu STATIC
  alu.cpp
  control_flow.cpp
  data_port.cpp
  dispatch.cpp
  forms.cpp
  hazards.cpp
  image_messages.cpp
  lower_arithmetic.cpp
  lowering.cpp
  memory.cpp
  numbers.cpp
  op_builder.cpp
  operands.cpp
  program.cpp
  send.cpp
  worker.cpp
)
target_link_libraries(cruller_sim_eu PUBLIC cruller_gen_isa cruller_sim_fault PRIVATE cruller_sim_timing Threads::Threads)
set_source_files_properties(alu.cpp numbers.cpp PROPERTIES COMPILE_OPTIONS "-frounding-math;-ffp-contract=off")

# The vector operations, once for each kind of host. Without contraction all of them round alike.
# They are optimised in every kind of build, since GCC 12 crashes on the AVX-512 ones at -O0.
foreach(unit_and_level sse2:x86-64 avx2:x86-64-v3 avx512:x86-64-v4)
  string(REPLACE ":" ";" unit_and_level ${unit_and_level})
  list(POP_FRONT unit_and_level unit level)
  add_library(cruller_sim_${unit} OBJECT vector/access.cpp vector/arithmetic.cpp vector/math_unit.cpp)
  target_compile_definitions(cruller_sim_${unit} PRIVATE CRULLER_VECTOR_UNIT=${unit})
  target_compile_options(cruller_sim_${unit} PRIVATE
    -O2 -march=${level} -mprefer-vector-width=512 -ffp-contract=off -fno-math-errno -Wno-psabi)
  target_sources(cruller_sim_eu PRIVATE $<TARGET_OBJECTS:cruller_sim_${unit}>)
endforeach()
# They are the same code, so one is enough for the linter.
set_target_properties(cruller_sim_sse2 cruller_sim_avx512 PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

if(BUILD_TESTING)
  cruller_unit_test(sim_eu_test SOURCES tests/rig.cpp tests/vector_test.cpp tests/execution_test.cpp tests/generations_test.cpp LIBRARIES cruller_sim_eu cruller_iga)
endif()
