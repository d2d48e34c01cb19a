"""The ways in which a planner may decline a request."""

from enum import Enum

from leap_core.failures import FailureCode, TaskError

ABILITIES = "pick up, put, insert, pour, open, close, press and turn"


class Refusal(str, Enum):
    """The values are what the model writes in place of a step."""

    QUESTION = "no: question"
    NEGATION = "no: negative"
    CHATTER = "no: chat"
    UNSUPPORTED = "no: impossible"
    UNCLEAR = "no: unclear"

    def error(self, request: str) -> TaskError:
        """The error that tells the user why `request` moves nothing."""
        return TaskError(FailureCode.BAD_INSTRUCTION, f'"{request}" {_REASONS[self]}.')


_REASONS = {
    Refusal.QUESTION: "reads as a question, not a task; say what the arm should do",
    Refusal.NEGATION: "says what not to do; say only what the arm should do",
    Refusal.CHATTER: 'does not ask for a task; try one like "put the sponge on the plate"',
    Refusal.UNSUPPORTED: f"asks for more than the planner offers: it can {ABILITIES}",
    Refusal.UNCLEAR: "does not say exactly what to move and where; name each object and place",
}

REFUSAL_PATTERN = "|".join(refusal.value for refusal in Refusal)


def raise_if_refused(answer: str, request: str) -> None:
    """Raise the error for a model's answer that ends in a refusal."""
    for refusal in Refusal:
        if answer.endswith(refusal.value):
            raise refusal.error(request)
