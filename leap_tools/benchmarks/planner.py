"""`leap bench planner`: from an instruction to its primitives, beside `transformers.generate`."""

import statistics
import time
from collections.abc import Sequence
from typing import Any

import torch
from transformers import LogitsProcessorList

from leap_core.arrays import Rgb
from leap_core.vlm.answerer import Answerer
from leap_core.vlm.backend import Question, VlmSettings
from leap_core.vlm.decoding import MAX_ANSWER_TOKENS, allowed_tokens, start_grammar
from leap_planner.blueprint import BlueprintPlanner, BlueprintSettings
from primitive_assembler.planner import PlannerSettings, PrimitivePlanner
from primitive_assembler.planner_language import Choice
from robot_cell.sim.tasks import load_tasks
from robot_cell.sim.world import World

# Unlike the tasks' own wordings, these are not already the blueprint.
_FREE_WORDINGS = {
    "T1": "Please grab the sponge and set it down on the shelf",
    "T3": "Before you shut the top drawer, drop the cube into it",
    "T11": "The sponge goes in the bowl and the cube on the tray",
    "P1": "Give the knob a twist, then hit the button",
}


class _PlainBackend:
    """The same merged weights, prompts and grammar, with one `generate` for each question."""

    def __init__(self, ours: Answerer) -> None:
        self._ours = ours

    def answer(self, questions: Sequence[Question], image: Rgb) -> list[str]:
        return [self._generate(question, image) for question in questions]

    def count(self, what: str, image: Rgb) -> int | None:
        counter = self._ours.counter
        return counter.count(self._ours.vlm, image).get(what) if counter else None

    def _generate(self, question: Question, image: Rgb) -> str:
        vlm = self._ours.vlm
        prompt = vlm.context_tokens(question.context) + vlm.image_tokens
        prompt += vlm.request_tokens(question.request)
        matcher = start_grammar(self._ours.vocabulary, question.pattern)

        def keep_to_grammar(tokens: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            if tokens.shape[1] > len(prompt):
                matcher.consume_token(int(tokens[0, -1]))
            allowed, kept = allowed_tokens(matcher), torch.full_like(scores, -torch.inf)
            kept[:, allowed] = scores[:, allowed]
            return kept

        network: Any = vlm.network
        tokens = network.generate(
            input_ids=torch.tensor([prompt]),
            attention_mask=torch.ones(1, len(prompt), dtype=torch.long),
            pixel_values=vlm.pixels(image)[None, None],
            do_sample=False,
            max_new_tokens=MAX_ANSWER_TOKENS,
            eos_token_id=vlm.end_token,
            logits_processor=LogitsProcessorList([keep_to_grammar]),
        )
        return str(vlm.tokenizer.decode(tokens[0, len(prompt) :], skip_special_tokens=True)).strip()


class _PlainPrimitivePlanner(PrimitivePlanner):
    def _answers(self, choices: Sequence[Choice], image: Rgb) -> list[str]:
        """Plain decoding does not know which tokens the grammar forces."""
        return self._backend.answer([choice.question for choice in choices], image)


def measure(seed: int = 0) -> dict[str, Any]:
    """Every simulated task's instruction and four free wordings, each on a picture of its own."""
    ours = Answerer(VlmSettings())
    plain = _PlainBackend(ours)
    planners = {
        # As in the graph, where they are two processes, the planners share no work.
        "ours": (BlueprintPlanner(BlueprintSettings(), ours), PrimitivePlanner(PlannerSettings())),
        "plain": (
            BlueprintPlanner(BlueprintSettings(), plain),
            _PlainPrimitivePlanner(PlannerSettings(), plain),
        ),
    }
    tasks = load_tasks()
    cases = [*((name, task.instruction) for name, task in tasks.items()), *_FREE_WORDINGS.items()]
    cases.insert(0, cases[-1])  # to warm up
    seconds: dict[str, list[tuple[float, float]]] = {way: [] for way in planners}
    same = True
    for layout, (scene, instruction) in enumerate(cases, start=seed):
        picture = World(tasks[scene], layout).capture()[0].rgb
        plans = {}
        for way, (blueprint, primitives) in planners.items():
            start = time.perf_counter()
            steps = blueprint.plan(instruction, picture)
            middle = time.perf_counter()
            plans[way] = steps, primitives.plan(steps, picture)
            seconds[way].append((middle - start, time.perf_counter() - start))
        same &= plans["ours"] == plans["plain"]
    our_first, our_whole = zip(*seconds["ours"][1:], strict=True)
    plain_first, plain_whole = zip(*seconds["plain"][1:], strict=True)
    free = slice(-len(_FREE_WORDINGS), None)
    return {
        "speedup": sum(plain_whole) / sum(our_whole),
        "same_plans": same,
        "seconds": statistics.mean(our_whole),
        "slowest_seconds": max(our_whole),
        "baseline_seconds": statistics.mean(plain_whole),
        "blueprint_speedup": sum(plain_first) / sum(our_first),
        "free_wording_speedup": sum(plain_whole[free]) / sum(our_whole[free]),
        "plans": len(our_whole),
        "threads": torch.get_num_threads(),
    }
