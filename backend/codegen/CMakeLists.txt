add_library(cruller_codegen STATIC
  allocate_flags.cpp allocate_registers.cpp coalesce.cpp emit.cpp generate.cpp liveness.cpp machine.cpp
  machine_builder.cpp select.cpp select_arithmetic.cpp select_bools.cpp select_control.cpp select_lanes.cpp
  select_images.cpp select_memory.cpp select_payload.cpp spill.cpp)
target_link_libraries(cruller_codegen PUBLIC cruller_passes cruller_gen cruller_gen_isa)

cruller_unit_test(codegen_test SOURCES tests/codegen_test.cpp LIBRARIES cruller_codegen)
