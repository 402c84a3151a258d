add_library(cruller_sim_fault STATIC fault.cpp)
target_link_libraries(cruller_sim_fault PUBLIC fmt::fmt)
