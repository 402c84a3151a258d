pkg_check_modules(DRM REQUIRED IMPORTED_TARGET libdrm)

file(GLOB drm CONFIGURE_DEPENDS drm/*.cpp)
add_library(cruller_drm STATIC ${drm})
target_link_libraries(cruller_drm PUBLIC cruller_gen PkgConfig::DRM Threads::Threads)

# The kernels behind copies and fills are compiled now, so that those never start the compiler.
foreach(target skl bxt icl bdw chv hsw ivb)
  set(binary ${CMAKE_CURRENT_BINARY_DIR}/transfer-${target}.bin)
  add_custom_command(OUTPUT ${binary}
    COMMAND cruller-cc --gpu ${target} ${CMAKE_CURRENT_SOURCE_DIR}/gpu/transfer.cl -o ${binary}
    DEPENDS cruller-cc cruller_builtins gpu/transfer.cl)
  list(APPEND transfer_binaries ${binary})
endforeach()
add_custom_command(OUTPUT transfer_binaries.inc VERBATIM
  COMMAND ${CMAKE_COMMAND} "-DINPUTS=${transfer_binaries}" -DOUTPUT=transfer_binaries.inc
          -P ${CMAKE_CURRENT_SOURCE_DIR}/gpu/embed.cmake
  DEPENDS ${transfer_binaries} gpu/embed.cmake)
set_source_files_properties(gpu/transfer_kernels.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}
  OBJECT_DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/transfer_binaries.inc)

add_library(cruller_gpu STATIC
  gpu/batch.cpp gpu/encoder.cpp gpu/group_size.cpp gpu/image.cpp gpu/launch.cpp gpu/payload.cpp gpu/pipeline.cpp
  gpu/printf.cpp gpu/surfaces.cpp gpu/transfer.cpp)
target_link_libraries(cruller_gpu PUBLIC cruller_drm cruller_include)
target_compile_definitions(cruller_gpu
  PUBLIC CL_TARGET_OPENCL_VERSION=300 CL_USE_DEPRECATED_OPENCL_1_0_APIS CL_USE_DEPRECATED_OPENCL_1_1_APIS
         CL_USE_DEPRECATED_OPENCL_1_2_APIS CL_USE_DEPRECATED_OPENCL_2_0_APIS CL_USE_DEPRECATED_OPENCL_2_2_APIS)

file(GLOB driver CONFIGURE_DEPENDS api/*.cpp core/*.cpp)
add_library(cruller MODULE ${driver} gpu/transfer_kernels.cpp)
target_link_libraries(cruller PRIVATE cruller_gpu ${CMAKE_DL_LIBS})
file(RELATIVE_PATH library_to_bindir ${CMAKE_LIBRARY_OUTPUT_DIRECTORY} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
target_compile_definitions(cruller PRIVATE CRULLER_LIBRARY_TO_BINDIR="${library_to_bindir}")
# exports.map hides all but the ICD's symbols, and those never bind to the loader's namesakes.
# The library stays loaded after dlclose, since its threads may still be running.
set_target_properties(cruller PROPERTIES CXX_VISIBILITY_PRESET default LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(cruller PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,-Bsymbolic,--as-needed,--gc-sections,-z,nodelete)
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/cruller.icd CONTENT "$<TARGET_FILE:cruller>\n")

install(TARGETS cruller DESTINATION ${CRULLER_PRIVATE_LIBDIR})

# Built only by scripts/sanitize: the driver and its utests once more, instrumented.
foreach(sanitizer address thread)
  set(flags -fsanitize=${sanitizer},undefined -fno-sanitize=vptr,function -fno-sanitize-recover=all -g1 -O1)
  add_library(cruller-${sanitizer} MODULE EXCLUDE_FROM_ALL
    $<TARGET_PROPERTY:cruller,SOURCES> $<TARGET_PROPERTY:cruller_gpu,SOURCES> $<TARGET_PROPERTY:cruller_drm,SOURCES>)
  target_compile_definitions(cruller-${sanitizer} PRIVATE $<TARGET_PROPERTY:cruller,COMPILE_DEFINITIONS>)
  target_link_options(cruller-${sanitizer} PRIVATE $<TARGET_PROPERTY:cruller,LINK_OPTIONS>)
  target_link_libraries(cruller-${sanitizer} PRIVATE cruller_gpu)
  file(GLOB utests CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/utests/runtime/*.cpp)
  add_executable(utest_run-${sanitizer} EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/utests/harness/main.cpp ${utests})
  target_link_libraries(utest_run-${sanitizer} PRIVATE cruller_harness GTest::gmock)
  target_link_options(utest_run-${sanitizer} PRIVATE -fsanitize=${sanitizer},undefined)
  target_compile_options(cruller-${sanitizer} PRIVATE ${flags})
  target_compile_options(utest_run-${sanitizer} PRIVATE ${flags} -O0)
  set_target_properties(cruller-${sanitizer} utest_run-${sanitizer} PROPERTIES
    CXX_VISIBILITY_PRESET default EXPORT_COMPILE_COMMANDS OFF)
endforeach()

add_subdirectory(tests)
