"""What a bag says of a run: the SHA-256 of each file that was read, and servers' addresses."""

import hashlib
import re
from pathlib import Path

_CREDENTIALS = re.compile(r"(?<=://)[^/]*@|\?.*")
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


def without_credentials(url: str) -> str:
    """Bags and reports are passed around, so an address loses its user, password and query."""
    return _CREDENTIALS.sub("", url) if "://" in url else url


def sha256(path: Path) -> str:
    stored = path.resolve()
    if stored.parent.name == "blobs" and re.fullmatch("[0-9a-f]{64}", stored.name):
        return stored.name  # the model cache names large files by their hash
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
