"""Reads an export with its real reader, in that reader's own environment, into an .npz file."""

import os
import sys

import numpy as np

os.environ |= {"HF_HUB_OFFLINE": "1", "NO_GCE_CHECK": "true"}


def lerobot_rows(root, layout):
    if layout == "openpi":
        from lerobot.common.datasets.lerobot_dataset import LeRobotDataset

        scene, wrist, state, action = "image", "wrist_image", "state", "actions"
    else:
        from lerobot.datasets.lerobot_dataset import LeRobotDataset

        scene, wrist = "observation.images.scene", "observation.images.wrist"
        state, action = "observation.state", "action"
    dataset = LeRobotDataset("local/export", root, delta_timestamps={action: [0.0, 0.1]})
    assert dataset.meta.stats[scene]["mean"].shape == (3, 1, 1)
    for item in (dataset[index] for index in range(len(dataset))):
        pictures = [(255 * item[key]).round().byte().permute(1, 2, 0) for key in (scene, wrist)]
        yield {
            "scene": pictures[0],
            "wrist": pictures[1],
            "state": item[state],
            "action": item[action][0],
            "prompt": item["task"],
            "last": item[f"{action}_is_pad"][1],
        }


def rlds_rows(root, _layout):
    import tensorflow_datasets as tfds

    tfds.core.utils.gcs_utils._is_gcs_disabled = True
    in_order = tfds.ReadConfig(interleave_cycle_length=1)
    dataset = tfds.builder("leap_primitives", data_dir=root).as_dataset("all", read_config=in_order)
    names = {"image": "scene", "wrist_image": "wrist", "state": "state"}
    for episode in tfds.as_numpy(dataset):
        for step in episode["steps"]:
            yield {names[key]: value for key, value in step["observation"].items()} | {
                "action": step["action"],
                "prompt": step["language_instruction"].decode(),
                "last": step["is_last"],
            }


if __name__ == "__main__":
    layout, root, out = sys.argv[1:]
    rows = list((lerobot_rows if layout in ("openpi", "lerobot") else rlds_rows)(root, layout))
    np.savez(out, **{key: np.array([np.asarray(row[key]) for row in rows]) for key in rows[0]})
