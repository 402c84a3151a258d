find_package(Python3 REQUIRED COMPONENTS Interpreter)

set(library ${PROJECT_BINARY_DIR}/${CRULLER_DATADIR}/builtins.bc)
set(libclc ${CRULLER_LIBCLC_ROOT}/usr/lib/clc/nvptx64--.bc)
file(GLOB libclc_licence ${CRULLER_LIBCLC_ROOT}/usr/share/doc/libclc-*/copyright)
file(GLOB sources CONFIGURE_DEPENDS *.cl *.h)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${CRULLER_DATADIR})
configure_file(${libclc_licence} ${library}.libclc-licence COPYONLY)
add_custom_command(
  OUTPUT ${library}
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/build_library.py ${CRULLER_LLVM_ROOT} ${libclc}
          ${CMAKE_CURRENT_SOURCE_DIR}/library.cl ${library}
  DEPENDS build_library.py ${sources} ${libclc}
  COMMENT "Building the OpenCL C built-in library")
add_custom_target(cruller_builtins ALL DEPENDS ${library})
install(FILES ${library} ${library}.libclc-licence DESTINATION ${CRULLER_DATADIR})

add_test(NAME builtins_complete
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/tests/check_complete.py ${CRULLER_LLVM_ROOT}
          ${library} ${PROJECT_SOURCE_DIR}/include/cruller/language.hpp)
set_tests_properties(builtins_complete PROPERTIES ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR})
