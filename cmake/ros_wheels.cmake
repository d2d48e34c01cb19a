# The ROS wheels' Python targets name include folders of the machine that built them.
function(drop_missing_python_includes)
  foreach(package IN ITEMS
      action_msgs builtin_interfaces geometry_msgs sensor_msgs service_msgs std_msgs
      unique_identifier_msgs)
    set(target ${package}::${package}__rosidl_generator_py)
    if(NOT TARGET ${target})
      continue()
    endif()
    get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
    set(existing "")
    foreach(folder IN LISTS folders)
      if(EXISTS "${folder}")
        list(APPEND existing "${folder}")
      endif()
    endforeach()
    set_target_properties(${target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${existing}")
  endforeach()
endfunction()
