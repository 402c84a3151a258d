find_package(Python3 REQUIRED COMPONENTS Interpreter)

set(library ${PROJECT_BINARY_DIR}/${CRULLER_DATADIR}/builtins.bc)
set(libclc ${CRULLER_LIBCLC_ROOT}/usr/lib/clc/nvptx64--.bc)
file(GLOB libclc_licence ${CRULLER_LIBCLC_ROOT}/usr/share/doc/libclc-*/copyright)
list(GET libclc_licence 0 libclc_licence)  # An installed libclc comes with its -dev package.
file(GLOB sources CONFIGURE_DEPENDS *.cl *.h)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${CRULLER_DATADIR})
configure_file(${libclc_licence} ${library}.libclc-licence COPYONLY)
install(FILES ${library}.libclc-licence DESTINATION ${CRULLER_DATADIR})

function(builtin_library name target)
  set(file ${PROJECT_BINARY_DIR}/${CRULLER_DATADIR}/${name}.bc)
  add_custom_command(
    OUTPUT ${file}
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/build_library.py --target ${target}
            ${CRULLER_LLVM_ROOT} ${libclc} ${CMAKE_CURRENT_SOURCE_DIR}/library.cl ${file}
    DEPENDS build_library.py ${sources} ${libclc}
    COMMENT "Building the OpenCL C built-in library for ${target}")
  target_sources(cruller_builtins PRIVATE ${file})
  install(FILES ${file} DESTINATION ${CRULLER_DATADIR})

  add_test(NAME ${name}_complete
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/tests/check_complete.py ${CRULLER_LLVM_ROOT}
            ${file} ${PROJECT_SOURCE_DIR}/include/cruller/language.hpp ${target})
  set_tests_properties(${name}_complete PROPERTIES ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR})
endfunction()

add_custom_target(cruller_builtins ALL)
builtin_library(builtins spir64)
builtin_library(builtins32 spir)
