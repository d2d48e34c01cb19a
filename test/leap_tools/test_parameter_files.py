"""A user's parameter file either reaches its node or is refused."""

import re
from pathlib import Path

import pytest
import rclpy
from rclpy.context import Context
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from leap_core.failures import InputError
from leap_core.ros.environment import ros_environment
from leap_core.ros.parameters import declare
from leap_tools.graph import describe_graph, robot_overrides, with_settings
from leap_tools.node_settings import DECLARED, check_settings, read_settings
from leap_tools.processes import private_domain
from robot_cell.hardware.node import CellSettings
from robot_cell.hardware.settings import StatedLimits

FILE = """\
/**/arm:
  ros__parameters:
    calibration: "0189"
    limits: {tool_speed: 5e-2, workspace_max: [1, 0.5, 1], fixtures: []}
"""


def graph_with(folder, text, encoding="utf-8"):
    (folder / "cell.yaml").write_bytes(text.encode(encoding))
    return {spec.name: spec for spec in describe_graph("mock", params=folder / "cell.yaml")}


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (FILE.replace("\n", "\r\n"), "utf-16"),
        (FILE.replace("/**/arm", "arm"), "utf-8-sig"),
        (FILE.replace("/**/arm", "/arm") + "recorder:\n  ros__parameters:\n", "utf-8"),
        (FILE.replace("/**/arm:", "/**:\n arm:"), "utf-8"),
    ],
    ids=range(4),
)
def test_a_file_reads_the_same_however_it_names_the_node(tmp_path, text, encoding):
    limits = read_settings(graph_with(tmp_path, text, encoding)["arm"], StatedLimits, "limits.")
    assert (limits.tool_speed, limits.workspace_max, limits.stop_force) == (0.05, (1, 0.5, 1), 50)


def test_ros_gives_a_node_in_any_namespace_what_we_read(tmp_path, monkeypatch):
    arm, context = graph_with(tmp_path, FILE.replace("/**/", ""))["arm"], Context()
    files = [word for path in arm.parameter_files(tmp_path) for word in ("--params-file", path)]
    for name, value in ros_environment().items():
        monkeypatch.setenv(name, value)
    with private_domain() as namespace:
        rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
        arguments = ["--ros-args", *map(str, files)]
        node = Node("arm", namespace=namespace, context=context, cli_args=arguments)
        declared = declare(node, StatedLimits, "limits."), declare(node, CellSettings).calibration
        node.destroy_node()
        context.shutdown()
    assert declared == (read_settings(arm, StatedLimits, "limits."), "0189")


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("/arm", "/amr", "no node amr; the nearest is arm"),
        ("/**/arm", "/left/arm", "without left"),
        ("ros__parameters", "ros_parameters", "ros_parameters where `ros__parameters:` belongs"),
        ("  ros__parameters:\n", "", "calibration where `ros__parameters:` belongs"),
        ("/**/arm:\n", "", "needs a node's name"),
        ("tool_speed", "toolspeed", "arm: .*limits.toolspeed; the nearest is limits.tool_speed"),
        ("calibration", "limits.tool_speed", "tool_speed is there twice"),
        ("5e-2", "", "tool_speed needs a number"),
        ("5e-2", "5 cm/s", "tool_speed: .* number"),
        ("0.5, 1]", "half, 1]", "workspace_max mixes"),
        (FILE, "- arm", "top level"),
    ],
    ids=range(11),
)
def test_a_mistake_is_named(tmp_path, right, wrong, words):
    with pytest.raises(InputError, match=words):
        check_settings(graph_with(tmp_path, FILE.replace(right, wrong))["arm"])


def test_a_setting_is_read_as_a_files_value_is():
    settings = ["arm.limits.workspace_max=[1, 0.5, 1]", "arm.calibration=~/cell.yaml"]
    settings += ["arm.limits.tool_speed=5e-2", "arm.task=010"]
    (arm,) = with_settings(describe_graph("sim", nodes="arm"), settings)
    assert (arm.parameters["limits.tool_speed"], arm.parameters["task"]) == (0.05, "010")
    assert list(map(type, arm.parameters["limits.workspace_max"])) == [float] * 3
    assert arm.parameters["calibration"] == str(Path.home() / "cell.yaml")


def test_the_check_knows_the_settings_that_each_node_declares():
    root = Path(__file__).parents[2]
    modules = re.findall(r'(?m)^(\w+) = "(\S*node):main"', (root / "pyproject.toml").read_text())
    assert dict(modules).keys() == DECLARED.keys()
    for node, module in modules:
        source = (root / f"{module.replace('.', '/')}.py").read_text()
        listed = {entry.rpartition(":")[2] for entry in DECLARED[node]}
        assert set(re.findall(r"declare\(self, (\w+)", source)) <= listed, node


def test_two_machines_share_the_nodes_and_only_one_needs_the_arms_address():
    overrides = robot_overrides("ur5e", "192.0.2.1")
    cell = describe_graph("ur5e", overrides=overrides, nodes="cell")
    models = describe_graph("ur5e", nodes="models")
    whole = describe_graph("ur5e", overrides=overrides)
    assert sorted(cell + models, key=whole.index) == whole
    assert {"arm", "supervisor"} <= {spec.name for spec in cell}
    with pytest.raises(InputError, match="nearest is mask_tracker"):
        describe_graph("sim", nodes="arm, tracker")
    with pytest.raises(InputError, match="has no mock_cell"):
        describe_graph("sim", nodes="mock_cell")
