"""Which nodes each robot gets, and which addresses are refused. Nothing is started."""

import pytest

from leap_core.failures import InputError
from leap_tools.graph import describe_cell, describe_graph, robot_overrides

DOCUMENTATION_ADDRESS = "192.0.2.1"


@pytest.mark.parametrize(
    ("robot", "choices", "words"),
    [
        ("ur5e", {}, "none is ever assumed"),
        ("ur5e", {"robot_ip": "192.168.1"}, "IPv4 address"),
        ("mock", {"robot_ip": DOCUMENTATION_ADDRESS}, "may be a real arm"),
        ("sim", {"dry_run": True}, "takes no dry_run"),
        ("ur10", {}, "there is no robot"),
    ],
)
def test_a_doubtful_choice_starts_nothing(robot, choices, words):
    with pytest.raises(InputError, match=words):
        describe_graph(robot, overrides=robot_overrides(robot, **choices))


def test_a_real_cell_has_our_cameras_unless_another_driver_is_used():
    overrides = robot_overrides("ur5e", DOCUMENTATION_ADDRESS)
    names = [spec.name for spec in describe_cell("ur5e", None, overrides)]
    assert names == ["arm", "scene_camera", "wrist_camera"]
    assert len(describe_cell("ur5e", None, overrides, cameras=False)) == 1


def test_a_mock_has_the_real_arms_settings_and_an_address_that_no_file_can_change():
    arm, emulators = describe_cell("mock")
    assert [path.name for path in arm.files] == ["ur5e.yaml", "mock.yaml"]
    assert arm.parameters["robot_ip"] == emulators.parameters["robot_ip"]
    assert arm.parameters["robot_ip"].startswith("127.")
