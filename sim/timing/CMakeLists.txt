add_library(cruller_sim_timing STATIC costs.cpp model.cpp)
target_link_libraries(cruller_sim_timing PUBLIC cruller_gen_isa)
