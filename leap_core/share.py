"""Finds the package's installed files, under pip and colcon alike."""

from pathlib import Path

from ament_index_python.packages import get_package_prefix, get_package_share_directory

PACKAGE = "leap_ros"


def share_path(relative: str) -> Path:
    return Path(get_package_share_directory(PACKAGE)) / relative


def executable_path(name: str) -> Path:
    return Path(get_package_prefix(PACKAGE)) / "lib" / PACKAGE / name
