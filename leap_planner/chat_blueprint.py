"""The blueprint planner on a chat model, which writes a numbered list of steps as LEAP does."""

import re
from collections.abc import Sequence, Sized

from pydantic import Field

from leap_core.arrays import Rgb
from leap_core.failures import FailureCode, InputError, TaskError
from leap_core.vlm.backend import Backend, Question
from leap_core.vlm.chat_backend import ChatBackend
from leap_core.vlm.faithfulness import check_gripper
from leap_core.vlm.idioms import plain_request
from leap_core.vlm.model import STEP_SEPARATOR
from leap_core.vlm.refusals import Refusal, raise_if_refused
from leap_core.vlm.steps import Step
from leap_core.vlm.text import MAX_STEPS
from leap_planner.blueprint import BlueprintPlanner, BlueprintSettings
from leap_planner.blueprint_language import blueprint_question, read_blueprint
from leap_planner.step_lists import blueprint_prompt, read_steps

# AgiBot's robot has two arms, and a model that learnt from it says which one holds what.
_ARMS = re.compile(
    r" (?:(?:held|grasped) )?(?:with|using|in|by) (?:the|your|its) (?:left |right )?"
    r"(?:arm|hand|gripper)(?![\w-]| side| of)|(?<=the) (?:held|grasped)(?= )"
)
_TAKING = re.compile("(?:pick up|grasp|grab) the (.+?)(?: (?:on|from|off) the table)?")
_TO = "(?:on|onto|in|into|to|next to|beside|near|behind)"
_NEGATION = re.compile(r"\b(?:no|not|never|dont|cannot|without|except|avoid|stop)\b|n't\b")


class AnyBlueprintSettings(BlueprintSettings):
    free_steps: bool = Field(
        default=False,
        description='Let a chat model choose steps that the instruction does not name ("tidy up")',
    )


class NumberedSteps(ChatBackend):
    """Asks as training does. A list that strays from the request gets one try under a grammar."""

    def answer_by(self, deadline: float, question: Question, image: Rgb) -> str:
        reply = self.ask(deadline, image, blueprint_prompt(question.request))
        answer = STEP_SEPARATOR.join(in_our_words(read_steps(reply)))
        if answer and question.is_sound(answer):
            return answer
        return super().answer_by(deadline, question, image)


class FreePlanner:
    """LEAP's own way. Each step must be one that the arm has; nothing ties it to the request."""

    def __init__(self, settings: BlueprintSettings) -> None:
        self._model = ChatBackend(settings)

    def plan(self, instruction: str, image: Rgb) -> list[str]:
        request, deadline = plain_request(instruction), self._model.deadline()
        if "?" in request:
            raise Refusal.QUESTION.error(request)
        if _NEGATION.search(request):
            raise Refusal.NEGATION.error(request)
        reply = self._model.ask(deadline, image, blueprint_prompt(request))
        if not (listed := in_our_words(read_steps(reply))):
            raise self._model.nonsense("list of steps", reply)
        raise_if_refused(listed[-1], request)
        _check_length(listed)
        steps = [step for text in listed for step in self._restate(text, image, deadline)]
        _check_length(steps)
        check_gripper([meaning for _, meaning in steps])
        return [text for text, _ in steps]

    def _restate(self, text: str, image: Rgb, deadline: float) -> list[tuple[str, Step]]:
        """Vets the model's step as if a user had asked for it."""
        try:
            question = blueprint_question(plain_request(text))
            answer = question.request
            if not question.is_sound(answer):
                answer = self._model.answer_by(deadline, question, image)
            return read_blueprint(answer, question.request)
        except TaskError as error:
            reason = f"The model's step {text[:200]!r} cannot be carried out. {error}"
            raise TaskError(FailureCode.PLANNING_FAILED, reason) from error


def open_blueprint_planner(
    settings: AnyBlueprintSettings, small: Backend | None = None
) -> BlueprintPlanner | FreePlanner:
    """`small` is that back end, if it is already open."""
    if settings.backend != "chat":
        if settings.free_steps:
            raise InputError("free_steps needs backend: chat")
        return BlueprintPlanner(settings, small)
    if settings.free_steps:
        return FreePlanner(settings)
    return BlueprintPlanner(settings, NumberedSteps(settings))


def in_our_words(steps: Sequence[str]) -> list[str]:
    """The paper's "Pick up the cup", "Place it on the plate" is our "put the cup on the plate"."""
    ours: list[str] = []
    for step in steps:
        text = re.sub("^place ", "put ", _ARMS.sub("", step.lower()))
        if taken := ours and _TAKING.fullmatch(ours[-1]):
            thing = f"the {taken[1]}"
            if using := re.fullmatch(
                rf"(put|insert|pour) (?:it|{re.escape(thing)}) ({_TO} .+)", text
            ):
                ours.pop()
                text = f"{using[1]} {thing} {using[2]}"
        ours.append(text)
    return ours


def _check_length(steps: Sized) -> None:
    if len(steps) > MAX_STEPS:
        reason = f"The model's plan has {len(steps)} steps; the limit is {MAX_STEPS}."
        raise TaskError(FailureCode.PLANNING_FAILED, reason)
