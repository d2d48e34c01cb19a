import io
import json
import shutil
import tarfile

import av
import numpy as np
import pytest
from foreign_sets import PLAIN, SEQUENCE, TASK, picture, plain_columns, write_lerobot
from typer.testing import CliRunner

from leap_core.failures import InputError
from leap_training.blueprint.rows import read_rows
from leap_training.blueprint_sources import disassembled
from leap_training.blueprint_sources.overlap import overlap
from leap_training.commands.planner_data import app
from leap_training.disassembly import Settings, disassemble
from leap_training.segments.edits import parse_sequence

STEPS = ["Pick up the cup with the left arm.", "Place the held cup on the cabinet."]


def video(codec, shade):
    """Each frame is a key frame, so a decoder could go on past a damaged first one."""
    file = io.BytesIO()
    with av.open(file, "w", "mp4") as container:
        stream = container.add_stream(codec, 30, {"g": "1"}, width=64, height=64)
        for level in (shade, 250, 250):
            frame = av.VideoFrame.from_ndarray(np.full((64, 64, 3), level, np.uint8), "rgb24")
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return file.getvalue()


def without_first_frame(whole):
    with av.open(io.BytesIO(whole)) as container:
        packet = next(container.demux())
        return whole[: packet.pos] + b"\xff" * packet.size + whole[packet.pos + packet.size :]


def write_task(root, task, videos, name="Put a cup on the cabinet", key="label_info"):
    actions = [{"start_frame": 9 * n, "action_text": text} for n, text in enumerate(STEPS)]
    labels = {"task_name": name, key: {"action_config": actions[::-1]}}
    (root / "task_info").mkdir(parents=True, exist_ok=True)
    text = json.dumps([{"episode_id": episode, **labels} for episode in videos])
    (root / f"task_info/task_{task}.json").write_text(text, "utf-8-sig")
    for episode, content in videos.items():
        folder = root / f"observations/{task}/{episode}/videos"
        folder.mkdir(parents=True)
        if content is not None:
            (folder / "head_color.mp4").write_bytes(content)


def build(out, *options):
    words = ["--out", out, "--json", *options]
    return json.loads(CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout)


def test_agibot_gives_first_frames_and_names_what_is_damaged(tmp_path):
    root, out = tmp_path / "agibot", tmp_path / "data/rows.jsonl"
    av1, h264 = video("libsvtav1", 40), video("libx264", 80)
    damaged = [b"", av1[:100], without_first_frame(av1), without_first_frame(h264), None]
    write_task(root, 1, dict(enumerate([av1, *damaged, h264])))
    write_task(root, 2, {7: h264, 8: av1, 9: av1}, "Select fruit", "lable_info")
    packed = root / "observations/2/7-9.tar"
    with tarfile.open(packed, "w") as archive:
        for episode in "789":
            archive.add(packed.parent / episode, episode)
            shutil.rmtree(packed.parent / episode)
        end = archive.offset
    packed.write_bytes(packed.read_bytes()[: end - 700])  # a download that broke off
    write_task(root, 3, {10: av1}, name=" ")
    write_task(root, 4, {11: av1})
    (root / "task_info/task_4.json").write_text("[{")

    result = build(out, "--agibot", root)
    rows = read_rows(out)
    shades = [row.picture(out.parent).mean() for row in rows]
    assert shades == pytest.approx([40, 80, 80, 40], abs=3)
    assert (rows[0].prompt, rows[0].steps) == ("Put a cup on the cabinet", STEPS)
    assert result["overlap"]["trained"]["same_words"] == ["put the cup on the cabinet"]
    reasons = json.loads((out.parent / "rows-report.json").read_text())["reasons"]
    names = [reason["name"].rpartition("/")[2] for reason in reasons]
    assert names == [*"12345", "7-9.tar", "9", "10", "task_4.json"]

    before = out.read_bytes()
    shutil.rmtree(root / "observations")
    with pytest.raises(InputError, match="no episode is usable"):
        build(out, "--agibot", root)
    with pytest.raises(InputError, match="task_info"):
        build(out, "--agibot", tmp_path)
    assert out.read_bytes() == before


def test_disassembled_episodes_give_their_own_first_frames(tmp_path):
    source = write_lerobot(tmp_path / "source", [plain_columns()] * 3, "v3.0", camera="video")
    (folder := tmp_path / "segments").mkdir()
    (folder / "sequences.yaml").write_text(f"sequences:\n  {TASK}: {SEQUENCE}")
    (folder / "corrections.yaml").write_text("episodes: {1: {discard: blurred}}")
    disassemble(source, folder, Settings(conventions=PLAIN, masks=False))
    assert build(tmp_path / "rows.jsonl", "--disassembled", folder)["skipped"] == 1
    for row, episode in zip(read_rows(tmp_path / "rows.jsonl"), (0, 2), strict=True):
        assert (row.prompt, row.steps) == (TASK, [TASK])
        corners = np.s_[-1, [0, -1], 1]
        assert np.allclose(row.picture(tmp_path)[corners], picture(episode, 0)[corners], atol=3)


def test_overlap_is_exact_as_in_the_paper_and_by_words_too():
    found = overlap({"Select fruit", "cook_dishes"}, {"x": {"select_fruit", "cook_dishes", "b"}})
    same_words = ["cook_dishes", "select_fruit"]
    assert found == {"x": {"tasks": 3, "exact": ["cook_dishes"], "same_words": same_words}}


@pytest.mark.parametrize(
    ("instruction", "sequence", "steps"),
    [
        (
            "stow the cube",
            "pull(drawer) grasp(cube, drawer) lift(cube, drawer) place(cube, drawer) push(drawer)",
            "open the drawer; put the cube in the drawer; close the drawer",
        ),
        (
            "Pen into a mug, cup on the tray",
            "grasp(pen, mug) place(pen, mug) grasp(cup, tray) place(cup, tray) grasp(cap)",
            "put the pen in the mug; put the cup on the tray; pick up the cap",
        ),
        (
            "pour",
            "grasp(jug, bowl) tilt(jug, bowl) place(jug, next to the bowl) grasp(knob) twist(knob)",
            "pour the jug into the bowl; turn the knob",
        ),
        (
            "shut the lid",
            "rotate(lid) push(box, wall) grasp(book, slot) insert(book, slot) press(key)",
            "close the lid; push the box to the wall; insert the book into the slot; press the key",
        ),
    ],
)
def test_primitives_are_put_back_into_steps(instruction, sequence, steps):
    assert "; ".join(disassembled.steps_of(parse_sequence(sequence), instruction)) == steps
