"""One made-up pick and place, written as other people's tools would write it."""

import io
import json

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image
from scipy.spatial.transform import Rotation

from leap_core.video import VideoWriter
from leap_training.readers.conventions import Conventions

TASK = "put the pear in the basket"
SEQUENCE = "grasp(pear, basket) move(pear, basket) place(pear, basket)"
PAUSE = (4.5, 6.5)  # s, in the middle of the move
# Time, x, y, z and closure. The hand also stands still for the first and the last second.
_KEYS = np.array(
    [
        (0.0, 0.4, 0.0, 0.3, 0),
        (1.0, 0.4, 0.0, 0.3, 0),
        (2.0, 0.5, -0.2, 0.05, 0),
        (2.4, 0.5, -0.2, 0.05, 0.6),
        (2.7, 0.5, -0.2, 0.05, 0.6),
        (3.5, 0.5, -0.2, 0.2, 0.6),
        (PAUSE[0], 0.5, 0.0, 0.2, 0.6),
        (PAUSE[1], 0.5, 0.0, 0.2, 0.6),
        (8.0, 0.5, 0.2, 0.2, 0.6),
        (8.6, 0.5, 0.2, 0.08, 0.6),
        (9.0, 0.5, 0.2, 0.08, 0),
        (9.8, 0.5, 0.2, 0.25, 0),
        (10.8, 0.5, 0.2, 0.25, 0),
    ]
)
PLAIN = Conventions(
    pose="state[0:6]",
    rotation="axis-angle",
    gripper="state[6]",
    gripper_range=(0, 1),
    camera="front",
)


def pick_and_place(fps=10):
    """Times, positions, rotations and the gripper's closure. The roll wraps around at π."""
    time = np.arange(round(_KEYS[-1, 0] * fps)) / fps
    x, y, z, closure = (np.interp(time, _KEYS[:, 0], column) for column in _KEYS.T[1:])
    turns = Rotation.from_euler("xyz", np.column_stack([np.pi + y, 0.2 + 0 * y, 0.5 + y]))
    return time, np.column_stack([x, y, z]), turns, closure


def plain_columns(fps=10):
    _, position, turns, closure = pick_and_place(fps)
    return {"state": np.column_stack([position, turns.as_rotvec(), closure])}


def picture(episode, frame):
    """Its left half tells the frame and its right half the episode. Each has a blue square."""
    rgb = np.full((32, 48, 3), 2 * frame % 256, np.uint8)
    rgb[:, 24:] = 40 * episode % 256
    rgb[2:14, 4:16] = rgb[2:14, 28:40] = 0, 0, 120
    return rgb


def write_lerobot(root, episodes, version="v2.1", fps=10, camera="", task=TASK):
    """`episodes` are dicts of columns; `camera` is "video", "image" or nothing."""
    tables, entries, start = [], [], 0
    for index, columns in enumerate(episodes):
        count = len(next(iter(columns.values())))
        frames = np.arange(count)
        cells = {name: values.tolist() for name, values in columns.items()}
        cells |= {"timestamp": np.float32(frames / fps), "frame_index": frames}
        cells |= {"episode_index": 0 * frames + index, "task_index": 0 * frames}
        if camera == "image":
            cells["front"] = [
                {"bytes": _png(picture(index, frame)), "path": ""} for frame in frames
            ]
        tables.append(pa.table(cells))
        entries.append({"episode_index": index, "length": count, "tasks": [task]})
        if version == "v3.0":
            places = ("data/chunk_index", "data/file_index", "videos/front/chunk_index")
            entries[-1] |= dict.fromkeys((*places, "videos/front/file_index"), 0)
            entries[-1]["videos/front/from_timestamp"] = start / fps
        start += count
    if version == "v3.0":
        stem, groups = "chunk-{chunk_index:03d}/file-{file_index:03d}", [range(len(tables))]
        _write_table(
            root / "meta/episodes/chunk-000/file-000.parquet", pa.Table.from_pylist(entries)
        )
        tasks = pa.table({"task_index": [0], "__index_level_0__": [task]})
        _write_table(root / "meta/tasks.parquet", tasks)
    else:
        stem = "chunk-{episode_chunk:03d}/episode_{episode_index:06d}"
        groups = [[index] for index in range(len(tables))]
        (root / "meta").mkdir(parents=True)
        for name, rows in (("episodes", entries), ("tasks", [{"task_index": 0, "task": task}])):
            (root / f"meta/{name}.jsonl").write_text("".join(json.dumps(r) + "\n" for r in rows))
    for group in groups:
        chunk = group[0] // 1000
        name = stem.format(chunk_index=0, file_index=0, episode_chunk=chunk, episode_index=group[0])
        _write_table(root / f"data/{name}.parquet", pa.concat_tables(tables[i] for i in group))
        if camera == "video":
            path = root / f"videos/front/{name}.mp4"
            path.parent.mkdir(parents=True, exist_ok=True)
            with VideoWriter(path, fps) as video:
                for index in group:
                    for frame in range(len(tables[index])):
                        video.add(picture(index, frame))
    info = {
        "codebase_version": version,
        "robot_type": "panda",
        "fps": fps,
        "data_path": f"data/{stem}.parquet",
        "video_path": f"videos/{{video_key}}/{stem}.mp4",
        "features": {"front": {"dtype": camera}} if camera else {},
    }
    (root / "meta/info.json").write_text(json.dumps(info))
    return root


def write_libero(path, demos=2):
    time, position, turns, closure = pick_and_place(20)
    finger = 0.04 * (1 - closure)
    closing = (time >= 2) & (time < 8.6)
    with h5py.File(path, "w") as file:
        data = file.create_group("data")
        data.attrs["problem_info"] = json.dumps({"language_instruction": TASK})
        data.attrs["env_args"] = json.dumps({"env_kwargs": {"control_freq": 20}})
        for number in range(demos):
            film = np.zeros((len(time), 8, 8, 3), np.uint8)
            film[:, -1] = 100 + number  # stored last, so at the top of the real picture
            arrays = {
                "actions": np.column_stack([np.zeros((len(time), 6)), 2 * closing - 1]),
                "obs/ee_pos": position,
                "obs/ee_ori": turns.as_rotvec(),
                "obs/gripper_states": np.column_stack([finger, -finger]),
                "obs/agentview_rgb": film,
            }
            for name, values in arrays.items():
                data[f"demo_{number}/{name}"] = values


def _write_table(path, table):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table, path)


def _png(rgb):
    content = io.BytesIO()
    Image.fromarray(rgb).save(content, "PNG")
    return content.getvalue()
