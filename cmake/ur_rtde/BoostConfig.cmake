# Gives ur_rtde the Boost and the pybind11 that pip has installed beside it.
set(Python3_EXECUTABLE "${PYTHON_EXECUTABLE}")
find_package(Python3 REQUIRED COMPONENTS Interpreter Development.Module)

# Boost's own config would refuse the `system` component, which is now only headers.
set(Boost_INCLUDE_DIRS "${Python3_SITEARCH}/cmeel.prefix/include")
set(Boost_THREAD_LIBRARY "${Python3_SITEARCH}/cmeel.prefix/lib/libboost_thread.so")

# This only joins the lines of the robot's script, and GCC can spend ten minutes optimising it.
set_source_files_properties(src/script_client.cpp PROPERTIES COMPILE_OPTIONS -O0)

# Its five modules share one source file, so it is compiled once.
function(pybind11_add_module name)
  if(NOT TARGET bindings)
    add_library(bindings OBJECT src/rtde_python_bindings.cpp)
    target_include_directories(bindings PRIVATE "${Python3_SITEARCH}/pybind11/include")
    target_link_libraries(bindings PUBLIC rtde Python3::Module)
    set_target_properties(bindings PROPERTIES CXX_VISIBILITY_PRESET hidden)
  endif()
  Python3_add_library(${name} MODULE WITH_SOABI)
  target_link_libraries(${name} PRIVATE bindings)
  # Relative, because pip caches the wheel for other environments.
  set_target_properties(${name} PROPERTIES
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/cmeel.prefix/lib")
endfunction()
