add_library(cruller_gen_isa STATIC
  assemble.cpp
  compaction.cpp
  disassemble.cpp
  encoding.cpp
  generation_rules.cpp
  instruction.cpp
  message.cpp
  spelling.cpp
  validate.cpp
)
target_link_libraries(cruller_gen_isa PUBLIC cruller_gen fmt::fmt)

if(BUILD_TESTING)
  add_library(cruller_iga STATIC tests/iga.cpp tests/random_instruction.cpp)
  target_link_libraries(cruller_iga PUBLIC cruller_gen_isa)

  cruller_unit_test(gen_isa_test SOURCES tests/isa_test.cpp LIBRARIES cruller_iga)

  get_target_property(sources cruller_gen_isa SOURCES)
  cruller_parser_fuzzer(decoder_fuzzer SOURCES tests/decoder_fuzzer.cpp ${sources} LIBRARIES cruller_gen_isa)

  add_executable(check_isa tests/check_isa.cpp)
  target_link_libraries(check_isa PRIVATE cruller_iga)
  set_target_properties(check_isa PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()
