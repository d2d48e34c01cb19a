"""The pip route: runs CMake against the ROS wheels and adds what it installs to our wheel.

colcon does not read this file.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path

from setuptools import Command, Distribution, setup

SOURCE = Path(__file__).resolve().parent

# Stands in for sourcing setup.bash, so that ament_index finds what this environment holds.
AMENT_PREFIX_PTH = (
    "import os, sys; "
    "paths = [sys.prefix, *os.environ.get('AMENT_PREFIX_PATH', '').split(os.pathsep)]; "
    "os.environ['AMENT_PREFIX_PATH'] = os.pathsep.join(dict.fromkeys(filter(None, paths)))\n"
)


def ros_prefix() -> Path:
    """Return the root of the build environment, where the ROS wheels keep their CMake files."""
    site_packages = metadata.distribution("ros-ament-cmake-core").locate_file("")
    return Path(str(site_packages)).resolve().parents[2]


def build_package(name: str, source: Path, prefix: Path, platlib: Path, *options: str) -> None:
    """Install an ament package under `prefix`, and its generated Python under `platlib`."""
    ros = ros_prefix()
    environment = os.environ | {
        "AMENT_PREFIX_PATH": str(ros),
        "CMAKE_PREFIX_PATH": str(ros),
        "PATH": f"{ros / 'bin'}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
    }
    with tempfile.TemporaryDirectory() as build:
        configure = [
            *("-S", str(source), "-B", build, "-G", "Ninja", "-Wno-dev"),
            "-DBUILD_TESTING=OFF",
            "-DCMAKE_BUILD_TYPE=Release",
            "-DCMAKE_INSTALL_MESSAGE=NEVER",
            f"-DCMAKE_INSTALL_PREFIX={prefix}",
            f"-DPython3_EXECUTABLE={sys.executable}",
            "-DPYTHON_INSTALL_DIR=generated",
            *options,
        ]
        for arguments in (configure, ["--build", build], ["--install", build, "--strip"]):
            subprocess.run(["cmake", *arguments], env=environment, check=True)
    shutil.copytree(
        prefix / "generated" / name,
        platlib / name,
        ignore=shutil.ignore_patterns("__pycache__", "*.c"),
        dirs_exist_ok=True,
    )
    shutil.rmtree(prefix / "generated")


class InstallRosPackage(Command):
    """Replaces `install_data`, the one step that fills both ordinary and editable wheels."""

    def initialize_options(self) -> None:
        self.install_dir = None

    def finalize_options(self) -> None:
        self.set_undefined_options("install", ("install_data", "install_dir"))

    def run(self) -> None:
        prefix = Path(self.install_dir).resolve()
        platlib = Path(self.get_finalized_command("install").install_platlib).resolve()
        options = shlex.split(os.environ.get("CMAKE_ARGS", ""))
        build_package("leap_ros", SOURCE, prefix, platlib, "-DLEAP_WHEEL=ON", *options)
        if not (ros_prefix() / "share/tf2_msgs/cmake").exists():
            build_package("tf2_msgs", SOURCE / "compat/tf2_msgs", prefix, platlib)
            # No later build may take this one message for the real package.
            shutil.rmtree(prefix / "share/tf2_msgs/cmake")
            shutil.rmtree(prefix / "include/tf2_msgs")
        (platlib / "leap_ros_ament_prefix.pth").write_text(AMENT_PREFIX_PTH)

    def get_outputs(self) -> list[str]:
        return []


class RosDistribution(Distribution):
    """Declares the data and compiled modules that only CMake knows about."""

    def has_data_files(self) -> bool:
        return True

    has_data = has_data_files

    def has_ext_modules(self) -> bool:
        return True


setup(distclass=RosDistribution, cmdclass={"install_data": InstallRosPackage})
