add_library(cruller_gen STATIC
  device.cpp
)
target_link_libraries(cruller_gen PUBLIC fmt::fmt)
