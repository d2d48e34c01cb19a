"""Expert, recording, disassembly and training, end to end on two episodes."""

import json

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation
from toy_segments import toy_segments
from typer.testing import CliRunner

from leap_core.dataset import Episode
from leap_core.failures import InputError
from leap_core.pictures import read_picture
from leap_core.primitives import Kind
from leap_tools.open_loop import check_open_loop
from leap_training import rotations
from leap_training.cli import app
from leap_training.demonstrations import record_demonstrations
from leap_training.disassembly import Settings, disassemble
from leap_training.policy import train_policy
from leap_training.segments import read_outcomes, samples
from primitive_assembler.library import load_library
from vla_executor.point_policy import PointPolicy
from vla_executor.policy import PolicySettings


def test_demonstrations_become_a_library_and_a_policy(tmp_path):
    demos, segments = tmp_path / "demos", tmp_path / "segments"
    record_demonstrations(demos, episodes=2, seed=0, workers=1)
    assert json.loads((demos / "meta/info.json").read_text())["total_episodes"] == 2
    disassemble(demos, segments, Settings())
    outcomes = list(read_outcomes(segments))
    assert [outcome.discarded for outcome in outcomes] == ["", ""]
    assert [p.kind for p in outcomes[1].primitives] == [Kind.GRASP, Kind.LIFT, Kind.PLACE]
    arms = Episode(demos, 0).arm_states()
    assert [arms[end].holding for end in outcomes[0].ends] == [True, True, False]
    assert len(load_library(segments / "library.yaml")) == 2

    carried = next(s.seen for s in samples(segments, outcomes[0], pictures=True) if s.step == 1)
    assert np.linalg.norm(carried.object.points.mean(axis=0) - carried.arm.tool[:3, 3]) < 0.05
    assert all(patch.pixels.any() for patch in (carried.object.scene, carried.target.scene))

    agreement = check_open_loop(demos, 0, PolicySettings(), "", tmp_path / "a.png", direct=False)
    assert min(agreement[axis] for axis in ("x", "y", "z", "gripper")) > 0.8
    assert read_picture(tmp_path / "a.png").std() > 0

    path = tmp_path / "policy.safetensors"
    first, *_, last = train_policy(segments, path, 200, 16)
    assert sum(last.training.values()) < 0.7 * sum(first.training.values())
    contract = PointPolicy(path).contract
    assert (contract.rate, Kind.PUSH in contract.primitives) == (10, False)


def test_the_expert_adds_nothing_to_another_cells_recordings(tmp_path):
    toy_segments(tmp_path, episodes=1)
    with pytest.raises(InputError, match='of the cell "toy"'):
        record_demonstrations(tmp_path / "demos", episodes=2, seed=0, workers=1)


@pytest.mark.parametrize("command", ["gallery", "policy segments", "visual", "blueprint-data"])
def test_a_folder_for_a_file_is_refused_before_any_work(command):
    with pytest.raises(InputError, match="is a folder"):
        CliRunner().invoke(app, [*command.split(), "--out", "."], catch_exceptions=False)


def test_the_batched_rotations_agree_with_scipy():
    turns = torch.randn(200, 3, generator=torch.Generator().manual_seed(0)) * 0.5
    turns[0] = 0
    matrices = rotations.to_matrices(turns)
    assert matrices.numpy() == pytest.approx(Rotation.from_rotvec(turns).as_matrix(), abs=1e-5)
    assert rotations.to_vectors(matrices).numpy() == pytest.approx(turns.numpy(), abs=1e-5)
