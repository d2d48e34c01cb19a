"""Each attempt at a task has an id of its own, so that every node drops an earlier one's news."""


def attempt_id(task_id: str, retry: int) -> str:
    return f"{task_id}+{retry}" if retry else task_id


def task_of(attempt: str) -> str:
    return attempt.partition("+")[0]
