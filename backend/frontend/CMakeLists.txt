find_program(LLVM_CONFIG llvm-config HINTS ${CRULLER_LLVM_ROOT}/bin REQUIRED)
function(ask_llvm_config variable)
  execute_process(COMMAND ${LLVM_CONFIG} ${ARGN} OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE
                  COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} ${answer} PARENT_SCOPE)
endfunction()
ask_llvm_config(llvm_includes --includedir)
ask_llvm_config(llvm_libraries --libdir)

add_library(cruller_frontend STATIC
  bits.cpp declarations.cpp frontend.cpp inliner.cpp library.cpp lower_interface.cpp lower_intrinsics.cpp
  lower_memory.cpp lower_operations.cpp lower_printf.cpp optimizer.cpp options.cpp parse.cpp storage.cpp
  support.cpp target.cpp translate_arithmetic.cpp translate_calls.cpp translate_memory.cpp translator.cpp
  unit_files.cpp)
file(RELATIVE_PATH data_from_bin /${CMAKE_INSTALL_BINDIR} /${CRULLER_DATADIR})
target_compile_definitions(cruller_frontend PRIVATE NDEBUG CRULLER_DATA_FROM_BIN="${data_from_bin}")
target_include_directories(cruller_frontend SYSTEM PRIVATE ${llvm_includes})
target_link_libraries(cruller_frontend PUBLIC cruller_ir
  PRIVATE ${llvm_libraries}/libclang-cpp.so ${llvm_libraries}/libLLVM.so)

# The language's types and macros. With its own copy, the compiler needs no Clang installed.
file(GLOB base_header ${llvm_libraries}/clang/*/include/opencl-c-base.h)
list(GET base_header 0 base_header)
configure_file(${base_header} ${PROJECT_BINARY_DIR}/${CRULLER_DATADIR}/opencl-c-base.h COPYONLY)
install(FILES ${base_header} DESTINATION ${CRULLER_DATADIR})
