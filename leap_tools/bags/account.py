"""Says what a bag holds, and what it lacks."""

from typing import Any

from leap_core.ros import topics
from leap_tools.bags.contents import JPEGS, stored_name
from leap_tools.bags.run import Run

_NEEDED_FOR = {
    "the task and its result": [topics.TASK_STATE],
    "the plan": [topics.PLAN],
    "the masks and the rules' inputs": [topics.MASKS],
    "the primitives' times": [topics.ACTIVE_PRIMITIVE],
    "the chunks": [topics.CHUNKS],
    "the video": [topics.SCENE_COLOUR, JPEGS[topics.SCENE_COLOUR]],
}


def account(run: Run) -> dict[str, Any]:
    """Call it last, since reading finds flaws."""
    bag, used = run.bag, set(run.bag.sources.values())
    notes = list(bag.flaws)
    lacking = {k: v[0] for k, v in _NEEDED_FOR.items() if not bag.sources.keys() & set(v)}
    if not bag.sources.keys() - {topics.DIAGNOSTICS}:
        notes.append(
            "It has none of leap_ros's topics. If they have other names, give --remap STORED:=OURS."
        )
    elif not (run.ended and run.failure):  # a task that failed early never came to them
        notes += [f"It lacks {what} ({stored_name(topic)})." for what, topic in lacking.items()]
    if run.id and not run.ended:
        notes.append("It ends before its task does.")
    if others := [task for task in run.tasks if task != run.id]:
        notes.append(f"This is task {run.id}. --task chooses another: {', '.join(others)}.")
    notes += [text for _, text in run.complaints if text.startswith("recorder:")]
    return {
        "notes": notes,
        "topics": [
            {"name": name, "type": bag.channels[name].type, "messages": count, "used": name in used}
            for name, count in sorted(bag.counts.items())
        ],
    }
