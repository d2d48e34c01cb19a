"""In place of masks: learns from the demonstrations which blobs the words are about."""

import numpy as np
import torch
from torch import Tensor, nn

from leap_core import regions
from leap_training.ablation.blobs import LOOKS, MOST_BLOBS
from leap_training.ablation.variants import vocabulary

NOTHING = MOST_BLOBS
_WIDTH = 32
_STEPS, _BATCH_SIZE = 1000, 128
_BESIDE = 0.06  # m from a blob's outline, at which the hand may still have been there for it


class Chooser(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.keys = nn.Sequential(nn.Linear(LOOKS, _WIDTH), nn.GELU(), nn.Linear(_WIDTH, _WIDTH))
        self.queries = nn.Linear(len(vocabulary()), _WIDTH)

    def forward(self, looks: Tensor, words: Tensor) -> Tensor:
        """B×2×(K+1) scores, for the object and the target. `NOTHING` scores zero."""
        scores = self.queries(words) @ self.keys(looks).transpose(1, 2)
        return nn.functional.pad(scores.masked_fill(looks[:, None, :, 0] == 0, -torch.inf), (0, 1))


def train_chooser(episodes: list[dict[str, Tensor]], seed: int) -> Chooser:
    looks, words, chosen, gripper = (
        torch.cat([episode[name] for episode in episodes])
        for name in ("looks", "words", "chosen", "gripper")
    )
    torch.manual_seed(seed)
    chooser = Chooser()
    optimiser = torch.optim.AdamW(chooser.parameters(), 0.01, weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, _STEPS)
    for index in torch.randint(len(looks), (_STEPS, _BATCH_SIZE)):
        scores = chooser(looks[index], words[index]).transpose(1, 2)
        wanted = chosen[index]
        wanted[gripper[index, 2] > 0, 0] = -1  # it is not asked for what the hand holds
        optimiser.zero_grad()
        nn.functional.cross_entropy(scores, wanted, ignore_index=-1).backward()
        optimiser.step()
        schedule.step()
    return chooser


def in_hindsight(episode: dict[str, Tensor], clouds: Tensor) -> Tensor:
    """T×2 choices from the motion alone: where the hand took hold or pushed, and let go."""
    tool, holding = episode["tool"].numpy(), episode["gripper"][:, 2].numpy() > 0
    grips = np.flatnonzero(holding[1:] & ~holding[:-1]) + 1
    if len(grips):
        keys = [(grips[-1], ~holding & (np.arange(len(tool)) < grips[-1]))]
        keys += [(np.flatnonzero(holding)[-1], np.ones_like(holding))]
    else:
        keys = [(int(episode["force"].norm(dim=1).argmax()), np.ones_like(holding))]
    chosen = torch.full((len(tool), 2), NOTHING)
    for slot, (key, visible) in enumerate(keys):
        for frame in np.flatnonzero(visible):
            blobs = [cloud for cloud in clouds[frame].numpy() if cloud.any()]
            depths = [regions.depth_inside(cloud, tool[key].astype(float)) for cloud in blobs]
            if max(depths, default=-np.inf) > -_BESIDE:
                chosen[frame, slot] = int(np.argmax(depths))
    return chosen


def chosen_clouds(clouds: Tensor, chosen: Tensor, tool: Tensor) -> Tensor:
    """B×2×N×3 of B×K×N×3. `NOTHING` is a point in the hand."""
    with_hand = torch.cat([clouds, tool[:, None, None].expand_as(clouds[:, :1])], dim=1)
    return with_hand[torch.arange(len(clouds))[:, None], chosen]
