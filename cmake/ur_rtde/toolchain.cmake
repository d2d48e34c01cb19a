# Lets pip compile ur_rtde, which has no wheel past Python 3.12, without root or a git clone.
set(BUILD_TYPE STATIC)
set(EXAMPLES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# BoostConfig.cmake stands in for both of its dependencies.
set(Boost_DIR "${CMAKE_CURRENT_LIST_DIR}" CACHE PATH "")
set(FETCHCONTENT_SOURCE_DIR_PYBIND11-SRC "${CMAKE_CURRENT_LIST_DIR}" CACHE PATH "")
