add_executable(cruller-cc main.cpp offline.cpp process.cpp)
target_link_libraries(cruller-cc PRIVATE cruller_backend cruller_gen_isa Threads::Threads)
install(TARGETS cruller-cc)
