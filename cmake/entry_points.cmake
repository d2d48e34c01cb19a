# Installs a script for each `name = "module:function"` line of a table in pyproject.toml.
# The lines are matched here because Humble's Python has no TOML parser.
function(install_entry_points table destination interpreter)
  set(pyproject "${PROJECT_SOURCE_DIR}/pyproject.toml")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${pyproject}")
  file(READ "${pyproject}" text)
  if(NOT text MATCHES "\n\\[${table}\\]\n([^[]*)")
    message(FATAL_ERROR "pyproject.toml has no [${table}]")
  endif()
  string(REGEX REPLACE "#[^\n]*" "" text "${CMAKE_MATCH_1}")
  string(REGEX MATCHALL "[^\n]+" lines "${text}")
  foreach(line IN LISTS lines)
    if(NOT line MATCHES "^([A-Za-z0-9_-]+) *= *\"([A-Za-z0-9_.]+):([A-Za-z0-9_]+)\" *$")
      message(FATAL_ERROR "[${table}] needs lines like name = \"module:function\", not: ${line}")
    endif()
    set(script "${PROJECT_BINARY_DIR}/entry_points/${destination}/${CMAKE_MATCH_1}")
    set(module "${CMAKE_MATCH_2}")
    set(function "${CMAKE_MATCH_3}")
    configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/entry_point.in" "${script}" @ONLY
      FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
        GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
    install(PROGRAMS "${script}" DESTINATION ${destination})
  endforeach()
endfunction()
