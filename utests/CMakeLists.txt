find_package(OpenCL REQUIRED)

# The programs read kernels/ from their own tree, so that they run from any folder and once installed.
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/kernels/*)
foreach(kernel ${kernels})
  set(copy ${PROJECT_BINARY_DIR}/${CRULLER_DATADIR}/${kernel})
  add_custom_command(OUTPUT ${copy} COMMENT "Copying ${kernel}"
    COMMAND ${CMAKE_COMMAND} -E copy ${PROJECT_SOURCE_DIR}/${kernel} ${copy}
    DEPENDS ${PROJECT_SOURCE_DIR}/${kernel})
  list(APPEND kernel_copies ${copy})
endforeach()
add_custom_target(kernels DEPENDS ${kernel_copies})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/kernels DESTINATION ${CRULLER_DATADIR})

add_library(cruller_harness STATIC
  harness/command_line.cpp harness/lacks.cpp harness/opencl.cpp harness/spirv.cpp harness/startup.cpp harness/tally.cpp)
target_link_libraries(cruller_harness PUBLIC OpenCL::OpenCL fmt::fmt Threads::Threads)
target_compile_definitions(cruller_harness
  PUBLIC CL_TARGET_OPENCL_VERSION=300 CL_USE_DEPRECATED_OPENCL_1_0_APIS CL_USE_DEPRECATED_OPENCL_1_1_APIS
         CL_USE_DEPRECATED_OPENCL_1_2_APIS CL_USE_DEPRECATED_OPENCL_2_0_APIS CL_USE_DEPRECATED_OPENCL_2_2_APIS
  PRIVATE CRULLER_DATADIR="${CRULLER_DATADIR}" CRULLER_PRIVATE_LIBDIR="${CRULLER_PRIVATE_LIBDIR}")
target_compile_options(cruller_harness PRIVATE -O0 -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
add_dependencies(cruller_harness kernels)

file(GLOB utests CONFIGURE_DEPENDS builtins/*.cpp compiler/*.cpp runtime/*.cpp)
add_executable(utest_run harness/main.cpp ${utests})
target_link_libraries(utest_run PRIVATE cruller_harness GTest::gmock mpfr ${CMAKE_DL_LIBS})
# Host references round each operation, as OpenCL C does without contraction.
target_compile_options(utest_run PRIVATE -O0 -ffp-contract=off)
install(TARGETS utest_run)

# The utests that need another API, and so stay out of utest_run.
pkg_check_modules(SHARING REQUIRED IMPORTED_TARGET egl glx libdrm libva libva-drm opengl x11)
file(GLOB sharing CONFIGURE_DEPENDS sharing/*.cpp)
add_executable(sharing_run harness/main.cpp ${sharing})
target_link_libraries(sharing_run PRIVATE cruller_harness GTest::gmock PkgConfig::SHARING)
target_compile_options(sharing_run PRIVATE -O0)
target_link_options(sharing_run PRIVATE LINKER:--export-dynamic-symbol=xcb_dri3_*)
set_target_properties(sharing_run PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
