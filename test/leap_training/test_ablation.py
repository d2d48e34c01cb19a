"""The ablation: what each variant may know, the scene without masks, and the whole study."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from toy_segments import toy_segments

from leap_core import regions
from leap_core.canonical import blank_canonical
from leap_core.failures import InputError
from leap_core.geometry import make_pose, tool_down
from leap_core.primitives import Kind, Primitive
from leap_training.ablation import study, trial
from leap_training.ablation.blobs import SceneMemory
from leap_training.ablation.chooser import NOTHING, in_hindsight
from leap_training.ablation.variants import VARIANTS, VariantNetwork, vocabulary, words_of
from leap_training.demonstrations import record_demonstrations
from leap_training.disassembly import Settings, disassemble
from leap_training.segments import Outcome
from primitive_assembler.library import load_library
from robot_cell.limits import Limits
from robot_cell.sim import truth
from robot_cell.sim.cell import SimulatedCell
from robot_cell.sim.tasks import find_task
from robot_cell.sim.world import World
from vla_executor.network import Inputs
from vla_executor.requests import point_observation

DIRECT, DISASSEMBLY = VARIANTS[:2]
GRASP = Primitive(Kind.GRASP, "blue cup", "cabinet")


@pytest.mark.parametrize("variant", VARIANTS, ids=lambda variant: variant.name)
def test_a_variant_uses_only_what_it_may_know(variant):
    seen = point_observation(replace(blank_canonical(), kind=Kind.PUSH))
    seen |= {"anchor": seen["reference"], "committed": np.zeros(3, "f4")}
    seen["purpose"] = np.zeros((2, len(vocabulary())), "f4")
    inputs = Inputs(**{name: torch.from_numpy(value)[None] for name, value in seen.items()})
    network = VariantNetwork(variant)

    def uses(name):
        changed = inputs._replace(**{name: getattr(inputs, name) + 1})
        return not torch.equal(network(inputs)[0], network(changed)[0])

    both = variant.disassembly and variant.masks
    assert uses("kind") == uses("progress") == variant.disassembly
    assert (uses("object_shift"), uses("purpose"), uses("clouds")) == (both, not both, True)


def test_the_words_are_the_instructions_or_the_primitives():
    def heard(variant):
        counts = words_of(variant, "put the blue cup on the cabinet, then close it", GRASP)
        return [{vocabulary()[index] for index in np.flatnonzero(bag)} for bag in counts.numpy()]

    assert heard(DIRECT) == [{"put", "the", "cup", "close"}, {"on", "the", "cabinet"}]
    assert heard(DISASSEMBLY) == [{"cup"}, {"cabinet"}]


def test_each_thing_is_a_blob_and_stays_one_under_the_hand():
    def show(memory, world):
        blobs = memory.update(world.capture_scene(), SimulatedCell(world, Limits()).state(0.0))
        return [regions.centre(cloud)[:2] for cloud in blobs.clouds if cloud.any()]

    world = World(find_task("T1").model_copy(update={"open": "none"}), 0)
    places = np.array([(item.x, item.y) for item in world.layout.placements])
    grip = make_pose(truth.centre_of(world, "sponge") + np.array([0, 0, 0.02]), tool_down())
    memory = SceneMemory(world.cameras()[0])
    for middles in (show(memory, world), show(memory, World(world.task, 0, tool=grip))):
        assert len(middles) == len(places)
        assert np.linalg.norm(places[:, None] - middles, axis=2).min(axis=1).max() < 0.03


def test_hindsight_finds_the_blobs_where_the_hand_gripped_and_let_go():
    places = torch.tensor([[0.4, -0.3, 0.0], [0.5, 0.0, 0.0], [0.6, 0.3, 0.0]])
    clouds = torch.tensor(np.array([regions.disc(place) for place in places.numpy()]))
    gripper = torch.zeros(4, 3)
    gripper[1:3, 2] = 1
    episode = {"tool": places[[1, 2, 0, 1]], "gripper": gripper}
    chosen = in_hindsight(episode, clouds.expand(4, -1, -1, -1))
    assert chosen.tolist() == [[2, 0], *[[NOTHING, 0]] * 3]


def test_a_new_pairing_follows_the_demonstration_with_its_target():
    library = [Outcome(episode=0, instruction=text, primitives=p) for text, p in load_library()]
    plan = study.plan_for("put the blue cup on the cabinet", library)
    assert plan == [replace(GRASP, kind=kind) for kind in (Kind.GRASP, Kind.LIFT, Kind.PLACE)]


def test_the_table_has_counts_and_intervals():
    results = [
        study.Result(column="novel", task="T7", seed=seed, seconds=1, failure="late" * (seed > 7))
        for seed in range(10)
    ]
    row = study.markdown({"direct": study.tabulate(results)}).splitlines()[-1]
    assert row == "| direct |  | 8 of 10 (0.49 to 0.94) |  |  |"


def test_another_cells_episodes_are_refused(tmp_path):
    with pytest.raises(InputError, match="leap-train demonstrate"):
        study.ablate(toy_segments(tmp_path, 1), tmp_path / "out", 1, 1, 0)


@pytest.mark.slow
def test_a_study_runs_and_resumes(tmp_path, monkeypatch):
    record_demonstrations(tmp_path / "demos", episodes=6, seed=0, workers=1)
    disassemble(tmp_path / "demos", tmp_path / "segments", Settings())
    monkeypatch.setattr(trial, "STEP_LIMIT", 0.2)
    monkeypatch.setattr(study, "_COLUMNS", {"composed": "composed"})
    arguments = tmp_path / "segments", tmp_path / "out", 2, 1, 0
    table = study.ablate(*arguments)
    assert list(table) == [variant.name for variant in VARIANTS]
    assert all(row["composed"]["trials"] == 2 for row in table.values())
    assert not any(row["composed"]["successes"] for row in table.values())
    monkeypatch.setattr(study, "Trial", None)
    assert study.ablate(*arguments) == table
