"""The environment in which every one of our ROS processes runs."""

import os
from pathlib import Path

OPEN_NETWORK = "LEAP_OPEN_NETWORK"
BAD_SETTINGS = 2  # a node's exit status
PARENT_VARIABLE = "LEAP_PARENT_PID"  # a node ends when this process does


def ros_environment() -> dict[str, str]:
    """Variables to set before `rclpy.init`.

    Sourcing Jazzy sets discovery to the whole subnet, so a value that is already there is no sign
    that the user wants it. Only `LEAP_OPEN_NETWORK=1` is.
    """
    profile = str(Path(__file__).with_name("fastdds.xml"))
    variables = {"FASTRTPS_DEFAULT_PROFILES_FILE": profile}
    if os.environ.get(OPEN_NETWORK) == "1":
        return {name: os.environ.get(name, value) for name, value in variables.items()}
    if os.environ.get("ROS_DISTRO") == "humble":
        return variables | {"ROS_LOCALHOST_ONLY": "1"}
    return variables | {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_STATIC_PEERS": ""}
