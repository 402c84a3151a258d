foreach(folder ir builtins frontend passes codegen)
  add_subdirectory(${folder})
endforeach()

add_library(cruller_backend STATIC compile.cpp)
target_link_libraries(cruller_backend PUBLIC cruller_frontend cruller_codegen cruller_gen)
add_dependencies(cruller_backend cruller_builtins)
