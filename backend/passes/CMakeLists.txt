add_library(cruller_passes STATIC
  bind_surfaces.cpp dead_code.cpp divergence.cpp facts.cpp fold.cpp hoist_uniforms.cpp lay_out.cpp
  lower_arithmetic.cpp merge_accesses.cpp narrow.cpp pressure.cpp rewriter.cpp schedule.cpp
  set_simd_width.cpp simplify.cpp split_accesses.cpp spread.cpp)
target_link_libraries(cruller_passes PUBLIC cruller_ir)

cruller_unit_test(passes_test SOURCES tests/passes_test.cpp LIBRARIES cruller_passes)
