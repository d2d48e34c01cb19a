cmake_minimum_required(VERSION 3.20)
project(leap_ros)

option(LEAP_WHEEL "Build for setup.py, which installs the Python source and commands itself" OFF)
option(LEAP_INSTALL_SHARE "Copy config/ and launch/ to share/ (the Makefile links them instead)" ON)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
include(cmake/entry_points.cmake)
include(cmake/ros_wheels.cmake)

set(interface_dependencies action_msgs builtin_interfaces geometry_msgs sensor_msgs std_msgs)
foreach(dependency IN LISTS interface_dependencies)
  find_package(${dependency} REQUIRED)
endforeach()
file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}"
  msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES ${interface_dependencies})
drop_missing_python_includes()

if(LEAP_WHEEL)
  # A wheel cannot know where it will be installed, so a node finds Python from its own path.
  install_entry_points([[project.entry-points."leap_ros.nodes"]] lib/${PROJECT_NAME}
    [[$(CDPATH= cd -- "$(dirname -- "$0")/../.." && pwd)/bin/python3]])
else()
  install_entry_points([[project.entry-points."leap_ros.nodes"]] lib/${PROJECT_NAME}
    "${Python3_EXECUTABLE}")
  install_entry_points(project.scripts bin "${Python3_EXECUTABLE}")
  foreach(package IN ITEMS
      leap_core leap_planner primitive_assembler mask_tracker vla_executor robot_cell
      leap_training leap_tools)
    ament_python_install_package(${package})
  endforeach()
endif()

foreach(folder IN ITEMS config launch)
  if(LEAP_INSTALL_SHARE AND EXISTS "${PROJECT_SOURCE_DIR}/${folder}")
    install(DIRECTORY ${folder} DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)
  endif()
endforeach()

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(pytest test TIMEOUT 3600 WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")

  # A ROS install has it; the ROS wheels do not.
  find_package(launch_testing_ament_cmake QUIET)
  if(launch_testing_ament_cmake_FOUND)
    file(GLOB launch_tests CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}"
      test/launch/*_launch_test.py)
    foreach(launch_test IN LISTS launch_tests)
      add_launch_test(${launch_test} TIMEOUT 900)
    endforeach()
  else()
    message(WARNING "launch_testing_ament_cmake is missing, so the launch tests will not run")
  endif()
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
