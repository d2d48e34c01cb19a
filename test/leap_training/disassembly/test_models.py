"""What the models are shown, and when their answers are used again."""

import base64
import io
import json

import numpy as np
import pytest
from foreign_sets import PLAIN, SEQUENCE, TASK, plain_columns, write_lerobot
from json_server import json_server
from PIL import Image
from tiny_qwen import save_tiny_qwen

from leap_core.failures import InputError
from leap_core.share import share_path
from leap_training.disassembly import Settings, disassemble, masking
from leap_training.segments import read_outcomes, samples
from leap_training.segments.edits import parse_sequence
from mask_tracker.names import Name, not_found

STEPS = [
    {"kind": kind, "object": "The Pear", "target": "basket"} for kind in ("grasp", "move", "place")
]


@pytest.fixture
def run(tmp_path):
    source = write_lerobot(tmp_path / "source", [plain_columns()], camera="video")
    (tmp_path / "out").mkdir()

    def once(**choices):
        disassemble(
            source, tmp_path / "out", Settings(conventions=PLAIN, previews=False, **choices)
        )
        return next(read_outcomes(tmp_path / "out"))

    return once


def reply(content):
    return json.dumps({"choices": [{"message": {"content": content}}]})


def test_a_server_watches_frames_from_all_through_the_episode_once(run):
    with json_server("/v1/chat/completions") as server:
        asking = {"vlm_url": f"{server.url}/v1", "masks": False}
        server.status, server.reply = 503, "loading"
        with pytest.raises(InputError, match="503"):
            run(vlm="qwen", **asking)
        server.status, server.reply = 200, reply(f"```json\n{json.dumps({'primitives': STEPS})}```")
        outcome = run(vlm="qwen", **asking)
        assert (outcome.primitives, outcome.discarded) == (parse_sequence(SEQUENCE), "")
        parts = server.request["messages"][0]["content"]
        assert TASK in parts[0]["text"]
        urls = [part["image_url"]["url"].split(",")[1] for part in parts if "image_url" in part]
        frames = [
            Image.open(io.BytesIO(base64.b64decode(u))).getpixel((8, 24))[1] / 2 for u in urls
        ]
        assert (len(frames), frames) == (8, sorted(frames))
        assert [frames[0], frames[-1]] == pytest.approx([10, 97], abs=2), "from start to stop"

        server.reply = reply("What a nice pear!")
        assert run(vlm="qwen", **asking) == outcome
        assert "no list of primitives" in run(vlm="another", **asking).discarded


@pytest.mark.slow
def test_the_real_qwen_classes_take_the_frames_and_keep_to_the_schema(run, tmp_path):
    outcome = run(vlm=save_tiny_qwen(tmp_path / "qwen"), masks=False)
    assert (
        outcome.primitives or '"seen"' in outcome.discarded
    )  # random weights may not stop in time


class Models:
    """Stand in for the grounder and the heavy tracker: every thing is a fixed square."""

    groundings = 0

    def match(self, names, frame, chosen):
        self.groundings += 1
        if "unicorn" in names and "unicorn" not in chosen:
            raise not_found("unicorn", "there is none")
        self.masks = np.zeros((len(names), *frame.rgb.shape[:2]), bool)
        for number, mask in enumerate(self.masks):
            mask[2:14, 4 + 24 * number : 16 + 24 * number] = True
        return {name: (Name((name,)), [mask]) for name, mask in zip(names, self.masks, strict=True)}

    def start(self, cameras, objects):
        pass

    def step(self, views):
        return [self.masks]


def test_masks_are_made_again_only_when_what_went_into_them_changes(run, tmp_path, monkeypatch):
    models, out = Models(), tmp_path / "out"
    monkeypatch.setattr(masking.Masker, "_grounder", models)
    monkeypatch.setattr(masking.Masker, "_heavy", models)

    def correct(sequence=SEQUENCE, **more):
        fixes = {"episodes": {0: {"sequence": sequence} | more}}
        (out / "corrections.yaml").write_text(json.dumps(fixes))

    correct()
    first = run()
    assert (first.masks, first.cameras, first.discarded) == ("video", ("scene",), "")
    sample = next(samples(out, first, pictures=True))
    assert np.sum(sample.seen.object.scene.full(32, 48) != models.masks[0]) < 15
    masked = sample.seen.picture(wrist=False)
    assert (masked[8, 8].argmax(), masked[8, 32].argmax()) == (1, 0), "green, and red"
    assert masked[25, 8, 1] == pytest.approx(2 * sample.frame, abs=1.5)

    rules = tmp_path / "rules.py"
    rules.write_text(
        share_path("config/rules.py").read_text().replace("RAISED = ", "RAISED = 0.05 + ")
    )
    assert run(rules=str(rules)).ends[0] > first.ends[0]
    correct("grasp(pear)", ends=[30])
    assert (run().masks, models.groundings) == ("video", 1)

    (tmp_path / "gallery").write_text("another")
    assert (run(gallery=str(tmp_path / "gallery")).masks, models.groundings) == ("video", 2)
    with pytest.raises(InputError, match="disassemble again"):
        next(samples(out, first))
    correct(SEQUENCE.replace("pear", "unicorn"))
    unmasked = run()
    assert (unmasked.masks, unmasked.ends, unmasked.discarded) == ("none", first.ends, "")
    assert 'cannot find "unicorn"' in unmasked.no_masks
    assert (run(), models.groundings) == (unmasked, 3)
    correct(SEQUENCE.replace("pear", "unicorn"), boxes={"unicorn": [0, 0, 0.5, 0.5]})
    assert (run().masks, models.groundings) == ("video", 4)
    (out / "episodes/000000/masks.npz").write_bytes(b"PK cut short")
    assert (run().masks, models.groundings) == ("video", 5)
