add_executable(cruller-sim cruller-sim.cpp)
target_link_libraries(cruller-sim PRIVATE cruller_sim_launcher)
file(RELATIVE_PATH libraries_from_programs ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
target_compile_definitions(cruller-sim PRIVATE CRULLER_LIBRARIES_FROM_PROGRAMS="${libraries_from_programs}")
# All that it does is parse flags, and the parser is slow to optimise.
target_compile_options(cruller-sim PRIVATE -O0)
add_dependencies(cruller-sim cruller_sim_preload)
install(TARGETS cruller-sim)
add_subdirectory(cruller-cc)
