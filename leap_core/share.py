"""Finds the package's installed files, under pip and colcon alike."""

import xml.etree.ElementTree as ET
from pathlib import Path

from ament_index_python.packages import get_package_prefix, get_package_share_directory

PACKAGE = "leap_ros"


def share_path(relative: str) -> Path:
    return Path(get_package_share_directory(PACKAGE)) / relative


def package_version() -> str:
    return ET.parse(share_path("package.xml")).findtext("version", "")


def executable_path(name: str) -> Path:
    return Path(get_package_prefix(PACKAGE)) / "lib" / PACKAGE / name
