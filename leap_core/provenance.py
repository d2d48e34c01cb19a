"""Which files a node has read, and their SHA-256, so that a bag can say what ran."""

import hashlib
import re
from pathlib import Path

_digests: dict[str, str] | None = None


def collect() -> dict[str, str]:
    """Start to take notes in this process. The result grows as files are read."""
    global _digests  # noqa: PLW0603
    if _digests is None:
        _digests = {}
    return _digests


def note(*paths: Path) -> None:
    if _digests is not None:
        _digests.update({str(path): sha256(path) for path in paths})


def sha256(path: Path) -> str:
    stored = path.resolve()
    if stored.parent.name == "blobs" and re.fullmatch("[0-9a-f]{64}", stored.name):
        return stored.name  # the model cache names large files by their hash
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
