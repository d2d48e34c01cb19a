"""The default back end: SmolVLM2 with its adapter, in this process."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Generic, TypeVar

import llguidance.hf
import numpy as np
import torch

from leap_core import provenance
from leap_core.arrays import Rgb
from leap_core.failures import FailureCode, InputError, TaskError
from leap_core.vlm.backend import Question, VlmSettings
from leap_core.vlm.counter import COUNTER_FILE, Counter
from leap_core.vlm.decoding import Decoding, Pass
from leap_core.vlm.lora import WEIGHTS_FILE, merge_lora
from leap_core.vlm.model import SHIPPED_ADAPTER, SmolVlm
from leap_core.vlm.tape import Keys, Tape

T = TypeVar("T")


class Answerer:
    """Encodes a picture once, keeps its prompts' prefixes, and answers questions side by side."""

    def __init__(self, settings: VlmSettings) -> None:
        adapter = Path(settings.adapter or SHIPPED_ADAPTER)
        is_trained_whole = settings.adapter == settings.model
        if not (is_trained_whole or (adapter / WEIGHTS_FILE).is_file()):
            raise InputError(f"{adapter} is not a folder with an {WEIGHTS_FILE}")
        self.vlm = SmolVlm(settings.model, settings.image_size)
        if not is_trained_whole:
            merge_lora(self.vlm.network, adapter)
        provenance.note(*adapter.glob("*.safetensors"))
        self.counter = None
        if (adapter / COUNTER_FILE).exists():
            self.counter = Counter.load(adapter / COUNTER_FILE, self.vlm.patch_width)
            self._counts = _OfLastPicture(partial(self.counter.count, self.vlm))
        self.vocabulary = llguidance.hf.from_tokenizer(
            self.vlm.tokenizer, eos_token=self.vlm.end_token, slices=[]
        )
        self._features = _OfLastPicture(self.vlm.features)
        self._context_keys = lru_cache(maxsize=16)(self._read_context)

    @torch.inference_mode()
    def answer(self, questions: Sequence[Question], image: Rgb) -> list[str]:
        tape, features = Tape(self.vlm.decoder), self._features(image)
        contexts = dict.fromkeys(question.context for question in questions)
        slots = {context: tape.paste(self._context_keys(context)) for context in contexts}
        runs = [Decoding(self.vlm, self.vocabulary, q).run(slots[q.context]) for q in questions]
        answers = [""] * len(runs)
        readings: dict[int, Any] = dict.fromkeys(range(len(runs)))
        while True:
            passes: dict[int, Pass] = {}
            for index, reading in readings.items():
                try:
                    passes[index] = runs[index].send(reading)
                except StopIteration as finished:  # noqa: PERF203
                    answers[index] = finished.value
            if not passes:
                return answers
            texts = [(seen, self.vlm.embed(tokens, features)) for seen, tokens in passes.values()]
            readings = dict(zip(passes, tape.read(texts), strict=True))

    def count(self, what: str, image: Rgb) -> int | None:
        if self.counter is None or what not in self.counter.header.names:
            return None
        return self._counts(image).get(what)

    def _read_context(self, context: str) -> Keys:
        tape = Tape(self.vlm.decoder)
        tape.read([([], self.vlm.embed(self.vlm.context_tokens(context)))])
        return tape.keys


class _OfLastPicture(Generic[T]):
    """Calls a function of a picture again only when the picture changes."""

    def __init__(self, function: Callable[[Rgb], T]) -> None:
        self._function = function
        self._last: tuple[Rgb, T] | None = None

    def __call__(self, image: Rgb) -> T:
        if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
            raise TaskError(
                FailureCode.PLANNING_FAILED,
                f"The planner needs an 8-bit RGB image, not {image.dtype} of shape {image.shape}.",
            )
        if self._last is None or not np.array_equal(self._last[0], image):
            self._last = image.copy(), self._function(image)
        return self._last[1]
