add_library(cruller_ir STATIC builder.cpp cfg.cpp parse.cpp print.cpp validate.cpp)
target_link_libraries(cruller_ir PUBLIC cruller_include fmt::fmt)
