"""What `leap record` and `leap-train demonstrate` write. Its conventions are known."""

from functools import partial
from pathlib import Path

from leap_core.dataset import Episode, episode_indices
from leap_training.readers.demonstration import Demonstration, Motion


class Recorded:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.indices = episode_indices(root)

    def read(self, index: int) -> Demonstration:
        episode = Episode(self._root, index)
        record = episode.record
        sizes = [path.stat().st_size for path in episode.video_paths]
        return Demonstration(
            instruction=record.instruction,
            cell_id=record.cell_id,
            fps=record.fps,
            motion=Motion.of(episode.arm_states(), *episode.actions()),
            scene=episode.pictures,
            wrist=partial(episode.pictures, wrist=True),
            frames=lambda: ((scene, wrist) for _, scene, wrist in episode.observations()),
            footage=f"{sizes} {record.scene_camera!r} {record.wrist_camera!r}",
        )
