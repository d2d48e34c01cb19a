"""The losses: imitation for stage 1 and VPFT, and GRPO for stage 2."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from leap_core.arrays import Floats
from leap_planner.visual.model import FrameModel
from leap_planner.visual.parser import judge
from leap_planner.visual.worlds import Grids
from leap_training.visual.progress import rewards
from leap_training.visual.tokens import TokenCache

GROUP = 10
KL_WEIGHT = 0.001
TEMPERATURE = 1.1


def imitation_loss(model: FrameModel, frames: Tensor, following: Tensor) -> Tensor:
    return -model.log_probabilities(model.read(frames), frames, following).sum(1).mean()


def advantages(group_rewards: Floats) -> Floats:
    """Of each sample within its row."""
    centred = group_rewards - group_rewards.mean(1, keepdims=True)
    return np.asarray(centred / (group_rewards.std(1, ddof=1, keepdims=True) + 1e-4))


def grpo_loss(
    model: FrameModel, reference: FrameModel, cache: TokenCache, states: Grids, random: Generator
) -> Tensor:
    """Each group serves one update, so the probability ratio is 1 and needs no clip."""
    frames = cache.encode(states)
    features = model.read(frames)
    draws = torch.from_numpy(1 - random.random((len(states), GROUP, states[0].size), np.float32))
    samples = model.generate(features, frames, draws, TEMPERATURE)

    # Most of a group's frames are the same few, so each is parsed and scored once, and weighted.
    same = (samples[:, :, None] == samples[:, None]).flatten(3).all(3).numpy()
    first = same.argmax(2)
    state, member = np.nonzero(first == np.arange(GROUP))
    distinct, copies = samples[state, member], torch.from_numpy(same.sum(2)[state, member])
    before, after = cache.read(frames[state]), cache.read(distinct)
    scores = np.zeros(first.shape)
    scores[state, member] = rewards(before, after, judge(before, after))
    advantage = advantages(np.take_along_axis(scores, first, 1))[state, member]

    rows = torch.from_numpy(state)
    given = (frames[rows], distinct, TEMPERATURE)
    log_p = model.log_probabilities(features.index_select(0, rows), *given)
    with torch.no_grad():
        log_reference = reference.log_probabilities(reference.read(frames)[rows], *given)
    gap = log_reference - log_p
    per_token = KL_WEIGHT * (gap.exp() - gap - 1) - torch.tensor(advantage[:, None]).float() * log_p
    return (copies * per_token.sum(1)).sum() / (len(states) * GROUP)
