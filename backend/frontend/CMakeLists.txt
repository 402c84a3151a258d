find_program(LLVM_CONFIG llvm-config HINTS ${CRULLER_LLVM_ROOT}/bin REQUIRED)
function(ask_llvm_config variable)
  execute_process(COMMAND ${LLVM_CONFIG} ${ARGN} OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE
                  COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} ${answer} PARENT_SCOPE)
endfunction()
ask_llvm_config(llvm_includes --includedir)
ask_llvm_config(llvm_libraries --libdir)
ask_llvm_config(llvm_version --version)
set(CRULLER_LLVM_VERSION ${llvm_version} CACHE INTERNAL "")

file(GLOB frontend CONFIGURE_DEPENDS *.cpp)
add_library(cruller_frontend STATIC ${frontend})
file(RELATIVE_PATH data_from_bin /${CMAKE_INSTALL_BINDIR} /${CRULLER_DATADIR})
target_compile_definitions(cruller_frontend PRIVATE NDEBUG CRULLER_DATA_FROM_BIN="${data_from_bin}")
target_include_directories(cruller_frontend SYSTEM PRIVATE ${llvm_includes})
# Loading the shared Clang and LLVM takes longer than compiling a small kernel, so they are linked in.
set(clang_parts CodeGen Frontend Options Driver Parse Serialization Sema APINotes Analysis Edit ASTMatchers AST
                Lex Basic Support AnalysisLifetimeSafety)
list(TRANSFORM clang_parts REPLACE ".+" "${llvm_libraries}/libclang\\0.a")
file(GLOB clang_parts ${clang_parts})  # An older Clang has fewer.
ask_llvm_config(llvm_parts --link-static --libfiles scalaropts linker coverage option frontenddriver frontendhlsl
                frontendopenmp windowsdriver)
separate_arguments(llvm_parts)
list(JOIN clang_parts "," clang_group)
target_link_libraries(cruller_frontend PUBLIC cruller_ir
  PRIVATE "$<LINK_GROUP:RESCAN,${clang_group}>" ${llvm_parts} z zstd)
# At a fixed address, their megabytes of tables need no relocation either.
target_link_options(cruller_frontend INTERFACE -no-pie LINKER:--gc-sections)

# The language's types and macros. With its own copy, the compiler needs no Clang installed.
file(GLOB base_header ${llvm_libraries}/clang/*/include/opencl-c-base.h)
list(GET base_header 0 base_header)
configure_file(${base_header} ${PROJECT_BINARY_DIR}/${CRULLER_DATADIR}/opencl-c-base.h COPYONLY)
install(FILES ${base_header} DESTINATION ${CRULLER_DATADIR})

if(BUILD_TESTING)
  cruller_unit_test(frontend_test SOURCES tests/options_test.cpp tests/compile_test.cpp LIBRARIES cruller_backend)
  cruller_parser_fuzzer(options_fuzzer SOURCES tests/options_fuzzer.cpp options.cpp LIBRARIES cruller_include fmt::fmt
                        SEEDS tests/option_seeds)
endif()
