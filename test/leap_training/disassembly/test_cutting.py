"""The pipeline on other people's data, with no model in it."""

import json
import re

import numpy as np
import pytest
from foreign_sets import PAUSE, PLAIN, SEQUENCE, TASK, plain_columns, write_lerobot
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from leap_core.failures import InputError
from leap_core.primitives import Kind, Primitive
from leap_training.commands.disassembly import app
from leap_training.disassembly import Settings, disassemble
from leap_training.segments import read_outcomes, recordings, samples
from leap_training.segments.edits import parse_sequence
from primitive_assembler.library import load_library


@pytest.fixture
def source(tmp_path):
    return tmp_path / "source"


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/sequences.yaml").write_text(f"sequences:\n  {TASK.title()}.: [{SEQUENCE}]")
    return tmp_path / "out"


def run(source, out, **choices):
    disassemble(source, out, Settings(**{"conventions": PLAIN, "masks": False} | choices))
    return list(read_outcomes(out))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("fps", [10, 15, 50])
def test_any_rate_gives_the_same_cut_and_no_lesson_in_standing_still(source, out, fps):
    columns = plain_columns(fps)
    columns["state"][:, :3] += np.random.default_rng(0).normal(
        0, 0.0005, (len(columns["state"]), 3)
    )
    (outcome,) = run(write_lerobot(source, [columns], fps=fps), out, masks=True)
    assert (outcome.discarded, outcome.no_masks) == ("", "The source has no video.")
    assert np.array(outcome.ends) / fps == pytest.approx([2.9, 7.8, 9.4], abs=0.21)
    lessons = list(samples(out, outcome))
    times = np.array([sample.frame for sample in lessons]) / fps
    assert times[[0, -1]] == pytest.approx([1.0, 9.8], abs=0.15)
    assert not ((times > PAUSE[0] + 0.1) & (times < PAUSE[1] - 0.15)).any()
    assert np.sum(np.diff(times) > 1.5 / fps) == 1, "the wait for the grip is no pause"
    kinds = [sample.seen.kind for sample in lessons]
    assert list(dict.fromkeys(kinds)) == [Kind.GRASP, Kind.MOVE, Kind.PLACE]
    first_move = lessons[kinds.index(Kind.MOVE)]
    assert (first_move.frame, first_move.seen.following) == (outcome.ends[0], Kind.PLACE)
    assert first_move.seen.progress.elapsed == 0 < lessons[-1].seen.progress.elapsed


def test_a_creep_is_thinned_without_a_jump(source, out):
    columns = plain_columns()
    creep = np.clip(np.arange(108) / 10 - PAUSE[0], 0, 2) * 0.009
    columns["state"][:, 0] += creep
    (outcome,) = run(write_lerobot(source, [columns]), out)
    kept = [sample.frame for sample in samples(out, outcome)]
    assert len([frame for frame in kept if 46 < frame < 63]) in (1, 2)
    assert np.diff(creep[kept]).max() < 0.012


def test_bad_episodes_are_reported_and_the_source_is_untouched(source, out):
    state = plain_columns()["state"]
    holed, limp = state.copy(), state * (1, 1, 1, 1, 1, 1, 0)
    holed[7, 1] = np.nan
    states = [state, state, holed, state[:1], state[:60], limp, state[[0] * 20], state, state]
    states += [np.vstack([state, state]), state]
    episodes = [{"state": s, "ok": np.full(len(s), n != 10)} for n, s in enumerate(states)]
    write_lerobot(source, episodes, camera="video")
    (source / "data/chunk-000/episode_000000.parquet").write_bytes(b"PAR1")
    (source / "videos/front/chunk-000/episode_000007.mp4").write_bytes(b"no video")
    (source / "videos/front/chunk-000/episode_000008.mp4").unlink()
    before = contents(source)
    outcomes = run(source, out, conventions=PLAIN.model_copy(update={"success": "ok"}))
    reasons = [
        *("cannot be read", "^$", "Frame 7 of state", "it has 1", "ends before place"),
        *("never closes", "never moves", "cannot be read", "^$", "more than its sequence"),
        "unsuccessful",
    ]
    for outcome, reason in zip(outcomes, reasons, strict=True):
        assert re.search(reason, outcome.discarded), outcome.episode
    assert contents(source) == before
    assert load_library(out / "library.yaml") == [(TASK, list(parse_sequence(SEQUENCE)))]
    with pytest.raises(InputError, match="never changed"):
        run(source, source / "out")
    with pytest.raises(InputError, match="is the disassembly of"):
        run(write_lerobot(source.with_name("other"), [plain_columns()]), out)


def test_corrections_survive_a_rerun_and_reach_the_rule_fitter(source, out):
    automatic = run(write_lerobot(source, [plain_columns()] * 5), out)[0].ends
    text = """\ufeffepisodes:
      0: {ends: [30, 80, 95], frames: 108}
      1: {discard: the pear was bruised}
      2: {instruction: hold the pear, sequence: grasp(pear), ends: [33]}
      3: {ends: [30, 80, 200]}
      4: {ends: [30, 80, 95], frames: 99}
    """.replace("\n", "\r\n")
    (out / "corrections.yaml").write_bytes(text.encode())
    fitted = {item.episode: item.ends for item, _ in recordings(out) if item.corrected}
    assert fitted == {0: (30, 80, 95), 2: (33,)}
    assert run(source, out) == (outcomes := run(source, out))
    assert [item.ends for item in outcomes[:3]] == [(30, 80, 95), automatic, (33,)]
    assert list(samples(out, outcomes[2]))[-1].frame == 43, "a second after its last end"
    assert "bruised" in outcomes[1].discarded
    assert "do not fit" in outcomes[3].discarded
    assert "99 frames" in outcomes[4].discarded
    assert [text for text, _ in load_library(out / "library.yaml")] == [TASK, "hold the pear"]
    assert (out / "corrections.yaml").read_bytes() == text.encode()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("0: {ends: [30, 30]}", "rising order"),
        ("0: {sequence: grab(pear)}", "grab is none of grasp"),
        ("0: {sequence: grasp pear}", "is not like"),
        ("0: {sequence: grasp(pear), ends: [3, 4]}", "as many ends"),
        ("0: {boxes: {pear: [0.5, 0, 0.2, 1]}}", "in that order"),
        ("0: {end: [3]}", "episodes.0: there is no key end; the nearest is ends"),
        ("7: {discard: true}", "no episode 7"),
    ],
)
def test_a_mistake_in_the_corrections_stops_the_run_at_once(source, out, line, words):
    (out / "corrections.yaml").write_text(f"episodes:\n  {line}")
    with pytest.raises(InputError, match=words):
        run(write_lerobot(source, [plain_columns()]), out)


_NAMES = st.from_regex(r"[a-zé'-]{1,8}( [a-z]{1,8})?", fullmatch=True)


@settings(
    max_examples=25, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
@given(
    st.lists(
        st.builds(Primitive, st.sampled_from(Kind), _NAMES, _NAMES | st.just("")),
        min_size=1,
        max_size=4,
    )
)
def test_a_sequence_reads_back_as_it_is_shown(plan):
    assert parse_sequence(" ".join(map(str, plan))) == tuple(plan)


def test_the_command_writes_a_page_in_which_text_stays_text(source, out):
    write_lerobot(source, [plain_columns()], camera="video", task="</script><img src=x>")
    (out / "corrections.yaml").write_text(f"episodes: {{0: {{sequence: '{SEQUENCE}'}}}}")
    options = "--pose state[:6] --rotation axis-angle --gripper state[-1] --gripper-range 0 1"
    arguments = [str(source), "--out", str(out), *options.split(), "--camera", "front"]
    result = CliRunner().invoke(app, [*arguments, "--no-masks", "--json"], catch_exceptions=False)
    assert json.loads(result.stdout)["kept"] == 1
    page = (out / "review.html").read_text()
    assert (page.count("</script>"), page.count("<img")) == (1, 0)
    (row,) = (json.loads(line[:-1]) for line in page.splitlines() if line.startswith('{"'))
    assert row["instruction"] == "</script><img src=x>"
    assert (out / row["preview"]).stat().st_size > 0
    (out / row["preview"]).write_bytes(b"kept")
    run(source, out)
    assert (out / row["preview"]).read_bytes() == b"kept"
    with pytest.raises(InputError, match=r"--length-unit: .*'mm'"):
        CliRunner().invoke(app, [*arguments, "--length-unit", "inch"], catch_exceptions=False)
