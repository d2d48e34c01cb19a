"""Builds the grounder's gallery from labelled pictures of the simulated cell."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
from rich.progress import track
from scipy.cluster.vq import kmeans2

from leap_core.arrays import Mask, Rgb
from leap_core.commands import console
from leap_core.geometry import Camera
from leap_training.demonstrations import start_world
from mask_tracker.gallery import BACKGROUND, Gallery, PatchEncoder, Prototypes
from robot_cell.sim import truth
from robot_cell.sim.fixtures import DRAWER_FLOORS
from robot_cell.sim.props import PROPS
from robot_cell.sim.tasks import Task
from robot_cell.sim.world import World

_PROTOTYPES = 32
_BACKGROUND_PROTOTYPES = 160
_SPECK = 100  # px
_SHOWS = 0.4  # share of a patch that a thing must cover to be its label
_TOUCHES = 0.12  # patches covered by between this and `_SHOWS` are left out
_SMALL = {"knob", "button", *(name for name, prop in PROPS.items() if prop.loose)}
_LYING = (("sponge", "plate"), ("cup", "plate"), ("cup", "cabinet"), ("cube", "top drawer"))


def gallery_world(index: int, seed: int, *, crowded: bool = False) -> World:
    rng = np.random.default_rng([seed, index])
    return start_world(gallery_task(rng).model_copy(update={"crowded": crowded}), rng)


def gallery_task(rng: np.random.Generator) -> Task:
    """Any mixture of the things of the demonstrated tasks."""
    large = rng.integers(1, 3)
    fixtures = [
        *rng.choice(["caddy", "plate", "bowl"], large, replace=False),
        *rng.choice(["slot", "box", "knob", "button"], 3 - large, replace=False),
    ]
    things = {
        str(rng.choice(some)) for some in (["book", "jug"], ["cube", "cube", "cup", "sponge"])
    }
    thing, place = _LYING[rng.integers(len(_LYING))]
    lies = thing not in things and place in (*fixtures, "cabinet", "top drawer")
    return Task(
        suite="gallery",
        instruction="",
        fixtures=tuple(fixtures),
        things=tuple(sorted(things)),
        lying={thing: place} if lies else {},
        open="top drawer" if lies and place == "top drawer" else "any",
        goals=(),
    )


def _masks(world: World, camera: Camera) -> dict[str, Mask]:
    bodies = world.renderer.body_ids(world.data, camera)
    names = [*(placement.name for placement in world.layout.placements), *DRAWER_FLOORS]
    names += ["lid"] * ("box" in names)
    return {name: np.isin(bodies, truth.bodies_of(world, name)) for name in names}


def build_gallery(out: Path, scenes: int, seed: int) -> None:
    patches = _fit(*_labelled_patches(scenes, seed))
    Gallery(patches, _fit(*_labelled_cut_outs(3 * scenes // 2, seed))).save(out)


def _fit(features: torch.Tensor, labels: list[str]) -> Prototypes:
    names = sorted(set(labels))
    targets = torch.tensor([names.index(label) for label in labels])
    prototypes = {}
    for index, name in enumerate(names):
        members = features[targets == index].numpy()
        count = min(len(members), _BACKGROUND_PROTOTYPES if name == BACKGROUND else _PROTOTYPES)
        centres = kmeans2(members, count, minit="points", seed=0)[0]
        prototypes[name] = torch.nn.functional.normalize(torch.from_numpy(centres), dim=1)
    return _sharpen(prototypes, features, targets)


def _labelled_patches(scenes: int, seed: int) -> tuple[torch.Tensor, list[str]]:
    encode, rng = PatchEncoder(), np.random.default_rng(seed)
    features, labels = [], []
    for index in track(range(scenes), "Labelling pictures", console=console):
        world = gallery_world(index, seed, crowded=index % 3 == 0)
        scene = world.capture()[0]
        patches = encode(_sometimes_compressed(scene.rgb, rng))
        named = _masks(world, scene.camera)
        names, masks = list(named), [mask.astype(np.float32) for mask in named.values()]
        grid = patches.shape[1], patches.shape[0]
        cover = np.stack([cv2.resize(m, grid, interpolation=cv2.INTER_AREA).ravel() for m in masks])
        most = cover.max(axis=0)
        # The bare table is plentiful and easy; the rims of things are neither.
        background = (most < _TOUCHES) & ((most > 0) | (rng.random(len(most)) < 0.25))
        kept = np.flatnonzero(background | (most > _SHOWS))
        features.append(patches.flatten(0, 1)[kept].numpy())
        labels += [BACKGROUND if background[i] else names[cover[:, i].argmax()] for i in kept]
    return torch.from_numpy(np.concatenate(features)), labels


def _labelled_cut_outs(scenes: int, seed: int) -> tuple[torch.Tensor, list[str]]:
    encoder, rng = PatchEncoder(), np.random.default_rng(seed)
    features, labels = [], []
    for index in track(range(scenes), "Labelling cut-outs", console=console):
        world = gallery_world(index, seed + 1, crowded=index % 3 > 0)
        scene = world.capture()[0]
        masks = _masks(world, scene.camera)
        examples = [item for item in _examples(masks, scene.rgb, rng) if item[1].sum() > _SPECK]
        picture = _sometimes_compressed(scene.rgb, rng)
        features.append(encoder.cut_outs(picture, [_ragged(m, rng) for _, m in examples]).numpy())
        labels += [label for label, _ in examples]
    return torch.from_numpy(np.concatenate(features)), labels


def _examples(
    masks: dict[str, Mask], rgb: Rgb, rng: np.random.Generator
) -> Iterator[tuple[str, Mask]]:
    """Each small thing, and what SAM offers in its place: it with a neighbour, a face, a scrap."""
    rows, columns = np.ogrid[: rgb.shape[0], : rgb.shape[1]]
    for name, mask in masks.items():
        if not mask.any():
            continue
        pixels = np.argwhere(mask)
        row, column = pixels[rng.integers(len(pixels))]
        face = mask & (cv2.absdiff(rgb, np.full_like(rgb, rgb[row, column])).max(axis=2) < 25)
        if name not in _SMALL:
            if rng.random() < 0.4:
                yield (
                    BACKGROUND,
                    face & (np.hypot(rows - row, columns - column) < rng.uniform(12, 45)),
                )
            continue
        yield name, mask
        if face.sum() < 0.5 * mask.sum():
            yield BACKGROUND, face
        near = cv2.dilate(mask.astype(np.uint8), np.ones((5, 5), np.uint8)).astype(bool)
        for other, neighbour in masks.items():
            comparable = 0.3 < neighbour.sum() / mask.sum() < 3.3
            if other < name and comparable and (near & neighbour).any():
                yield BACKGROUND, mask | neighbour


def _ragged(mask: Mask, rng: np.random.Generator) -> Mask:
    """Rounded and a little too large or small, as SAM's are."""
    blurred = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), rng.uniform(0.7, 1.8))
    return np.asarray(blurred > rng.uniform(0.25, 0.6) * blurred.max())


def _sometimes_compressed(rgb: Rgb, rng: np.random.Generator) -> Rgb:
    """Recorded pictures are compressed and live ones are not; the gallery must know both."""
    jpeg = cv2.imencode(".jpg", rgb, (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 95))))[1]
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), np.uint8) if rng.random() < 0.4 else rgb


def _sharpen(
    start: dict[str, torch.Tensor], features: torch.Tensor, labels: torch.Tensor
) -> Prototypes:
    """Nudge the prototypes apart where two labels look alike, such as the two drawers."""
    weights = {name: group.clone().requires_grad_() for name, group in start.items()}
    optimiser = torch.optim.Adam(weights.values(), lr=2e-3)
    generator = torch.Generator().manual_seed(0)
    rarity = torch.bincount(labels)[labels] ** -0.7
    for _ in range(2500):
        known = Prototypes({n: torch.nn.functional.normalize(w, dim=1) for n, w in weights.items()})
        batch = torch.multinomial(rarity, 512, replacement=True, generator=generator)
        optimiser.zero_grad()
        loss = torch.nn.functional.cross_entropy(known.logits(features[batch]), labels[batch])
        torch.autograd.backward(loss)
        optimiser.step()
    return known
