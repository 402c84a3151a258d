add_library(cruller_sim_fault STATIC fault.cpp)
target_link_libraries(cruller_sim_fault PUBLIC fmt::fmt)

add_library(cruller_sim_fuses STATIC fuses.cpp)
target_link_libraries(cruller_sim_fuses PUBLIC cruller_gen)

add_subdirectory(eu)
add_subdirectory(timing)

add_library(cruller_sim STATIC
  address_space.cpp cache_control.cpp machine.cpp recorder.cpp
  streamer/context.cpp streamer/hazards.cpp streamer/launch.cpp streamer/privileges.cpp streamer/streamer.cpp
  surfaces/bindings.cpp surfaces/image.cpp surfaces/sampler.cpp surfaces/texel.cpp surfaces/image_caches.cpp)
target_link_libraries(cruller_sim PUBLIC cruller_sim_fuses cruller_sim_fault cruller_sim_eu Threads::Threads)
target_compile_options(cruller_sim PRIVATE -fno-math-errno)

add_library(cruller_sim_launcher STATIC launcher.cpp settings.cpp system_files.cpp)
target_link_libraries(cruller_sim_launcher PUBLIC cruller_sim_fuses)

file(GLOB i915 CONFIGURE_DEPENDS i915/*.cpp)
add_library(cruller_sim_preload MODULE ${i915})
target_link_libraries(cruller_sim_preload PRIVATE cruller_sim cruller_sim_launcher ${CMAKE_DL_LIBS})
# It is first in every symbol lookup of the process, so it must export the hooks and nothing of C++.
target_link_options(cruller_sim_preload PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/i915/exports.map LINKER:--as-needed)
set_target_properties(cruller_sim_preload PROPERTIES OUTPUT_NAME cruller-sim)
install(TARGETS cruller_sim_preload LIBRARY DESTINATION ${CRULLER_PRIVATE_LIBDIR})

add_subdirectory(tests)
