"""Greedy decoding within a grammar, which checks a guess at many tokens in each pass."""

import heapq
from collections.abc import Generator

import numpy as np
import torch
from llguidance import LLMatcher, LLTokenizer

from leap_core.failures import FailureCode, TaskError
from leap_core.vlm.backend import Question
from leap_core.vlm.model import SmolVlm

MAX_ANSWER_TOKENS = 160
_MAX_OTHER_ANSWERS = 5
_MAX_DOUBT = 9.0  # in logits: how much less likely than the first another answer may be
_MAX_GUESS = 32

# Asks for tokens to be read after some slots of a `Tape`, gets their slots and hidden states back,
# and ends with its result.
Pass = tuple[list[int], list[int]]
Reading = tuple[list[int], torch.Tensor]


def start_grammar(vocabulary: LLTokenizer, pattern: str) -> LLMatcher:
    return LLMatcher(vocabulary, LLMatcher.grammar_from_regex(f" (?:{pattern})"), log_level=0)


def allowed_tokens(matcher: LLMatcher) -> torch.Tensor:
    bits = np.unpackbits(np.frombuffer(matcher.compute_bitmask(), np.uint8), bitorder="little")
    return torch.from_numpy(np.flatnonzero(bits))


class Decoding:
    """The answer to one question."""

    def __init__(self, vlm: SmolVlm, vocabulary: LLTokenizer, question: Question) -> None:
        self._vlm, self._vocabulary, self._question = vlm, vocabulary, question
        self._draft = vlm.answer_tokens(question.draft)
        # Roads not taken: their doubt, their tokens, and the slots of all but the last of those.
        self._forks: list[tuple[float, list[int], list[int]]] = []

    def run(self, context: list[int]) -> Generator[Pass, Reading, str]:
        """The likeliest sound answer among the first few, or else the very first."""
        prompt = self._vlm.image_tokens + self._vlm.request_tokens(self._question.request)
        first = yield from self._write(0.0, [], context, prompt)
        if self._question.is_sound(first):
            return first
        for _ in range(_MAX_OTHER_ANSWERS):
            if not self._forks:
                break
            doubt, written, slots = heapq.heappop(self._forks)
            answer = yield from self._write(doubt, written, slots, written[-1:])
            if self._question.is_sound(answer):
                return answer
        return first

    def _write(
        self, doubt: float, written: list[int], slots: list[int], unread: list[int]
    ) -> Generator[Pass, Reading, str]:
        matcher = start_grammar(self._vocabulary, self._question.pattern)
        matcher.consume_tokens(written)
        while not matcher.is_stopped() and len(written) < MAX_ANSWER_TOKENS:
            # Tokens that the grammar forces cost no pass of their own.
            if forced := matcher.compute_ff_tokens():
                matcher.consume_tokens(forced)
                written, unread = written + forced, unread + forced
                continue
            guess = self._guess(written)
            guess = guess[: matcher.validate_tokens(guess)]
            new_slots, hidden = yield slots, unread + guess
            for read, guessed in enumerate([*guess, None], start=len(unread)):
                best, *others = self._rank(hidden[read - 1], matcher)
                for token, margin in others:
                    if doubt + margin < _MAX_DOUBT:
                        fork = doubt + margin, [*written, token], slots + new_slots[:read]
                        heapq.heappush(self._forks, fork)
                matcher.consume_token(best[0])
                written = [*written, best[0]]
                if best[0] != guessed or matcher.is_stopped():
                    break
            slots, unread = slots + new_slots[:read], written[-1:]
        if matcher.is_error() or not matcher.is_stopped():
            reason = matcher.get_error()[:200] or f"it ran past {MAX_ANSWER_TOKENS} tokens"
            raise TaskError(FailureCode.PLANNING_FAILED, f"The plan was not finished: {reason}.")
        text = [token for token in written if token != self._vlm.end_token]
        return self._vocabulary.decode_str(text).strip()

    def _guess(self, written: list[int]) -> list[int]:
        """How the draft goes on from the place where it best matches the end of `written`."""

        def agreement(end: int) -> int:
            pairs = zip(reversed(self._draft[:end]), reversed(written), strict=False)
            return next((i for i, (a, b) in enumerate(pairs) if a != b), min(end, len(written)))

        start = max(range(len(self._draft)), key=agreement)
        return self._draft[start:-1][:_MAX_GUESS]

    def _rank(self, hidden: torch.Tensor, matcher: LLMatcher) -> list[tuple[int, float]]:
        """The best few allowed tokens, each with its distance behind the first.

        Scoring only those leaves most of the output matrix unread on disk.
        """
        allowed = allowed_tokens(matcher)
        scores, order = (self._vlm.network.lm_head.weight[allowed] @ hidden).topk(
            min(3, len(allowed))
        )
        return list(zip(allowed[order].tolist(), (scores[0] - scores).tolist(), strict=True))
