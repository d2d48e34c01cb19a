"""VLABench's scores for a skill sequence, with the quirks of its `get_final_score`."""

import json
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any, NamedTuple

from pydantic import BaseModel

_AFTER_PICK = ["pour place", "push pull", "push place"]  # longest first
_AFTER_PICK += ["place", "insert", "pour", "pull", "lift", "push", "open_door"]
PATTERNS = [*(("pick", *rest.split()) for rest in _AFTER_PICK), ("press",)]
_START = 0


class Case(BaseModel):
    reference: Any
    prediction: Any
    dependency: Any = "Sequential"


class Scores(BaseModel):
    """From 0 to 100, under VLABench's names."""

    skill_match_score: float = 0
    entity_match_score: float = 0
    skill_with_entity_match_score: float = 0
    exact_match_score: float = 0
    total_score: float = 0  # the official one: it adds only the first two terms, so 80 at most
    paper_total_score: float = 0  # LEAP's equation 3: all four terms
    error: str | None = None  # why every score is zero


class _Unscorable(Exception):
    """The official function raises here, and its evaluator then scores zero."""


class _Skill(NamedTuple):
    name: Hashable
    entity: Hashable
    container: Hashable


class _Node(NamedTuple):
    depth: int
    label: _Skill
    parents: list[_Skill]


def score_reply(reference: Any, reply: str, dependency: Any) -> Scores:
    """Only the first code fence tagged json counts, and it need not be closed."""
    if "```json" not in reply:
        return Scores(error="the reply has no ```json fence")
    try:
        prediction = json.loads(reply.split("```json")[1].split("```")[0])
    except (ValueError, RecursionError):
        return Scores(error="the reply's fence holds no JSON")
    return score(reference, prediction, dependency)


def score(reference: Any, prediction: Any, dependency: Any) -> Scores:
    """Takes any JSON values. What VLABench cannot score gets zeros and an `error`."""
    try:
        wanted, given = _skills(reference, "reference"), _skills(prediction, "prediction")
        exact = _exact_match(_graph(wanted, dependency), _graph(given, dependency))
    except _Unscorable as error:
        return Scores(error=str(error))
    skill = _recall([step.name for step in wanted], [step.name for step in given])
    entity = _recall(_entities(wanted), _entities(given))
    joint = _recall(wanted, given)
    official = 0.4 * skill + 0.4 * entity
    return Scores(
        skill_match_score=skill,
        entity_match_score=entity,
        skill_with_entity_match_score=joint,
        exact_match_score=exact,
        total_score=official,
        paper_total_score=official + 0.1 * joint + 0.1 * exact,
    )


def _skills(steps: Any, role: str) -> list[_Skill]:
    if not isinstance(steps, list):
        raise _Unscorable(f"the {role} is no list of steps")
    skills = []
    for step in steps:
        if not (isinstance(step, dict) and "name" in step and isinstance(step.get("params"), dict)):
            raise _Unscorable(f"a step of the {role} lacks its name or its params")
        targets = (step["params"].get(f"target_{kind}_name") for kind in ("entity", "container"))
        skills.append(_Skill(step["name"], *targets))
        if not all(isinstance(value, Hashable) for value in skills[-1]):
            raise _Unscorable(f"a step of the {role} has a list or an object for a name")
    return skills


def _entities(skills: Sequence[_Skill]) -> list[tuple[int, Hashable]]:
    return [pair for skill in skills for pair in enumerate(skill[1:]) if pair[1] is not None]


def _recall(wanted: Sequence[Hashable], given: Sequence[Hashable]) -> float:
    return (Counter(wanted) & Counter(given)).total() / len(wanted) * 100 if wanted else 0


def _subtasks(skills: Sequence[_Skill]) -> list[_Skill]:
    """Runs that follow a pattern, each labelled with its last entity and its last container."""
    names = tuple(skill.name for skill in skills)
    labels, start = [], 0
    while start < len(names):
        pattern = next((p for p in PATTERNS if names[start : start + len(p)] == p), ())
        if run := skills[start : start + len(pattern)]:
            entity, container = _last(s.entity for s in run), _last(s.container for s in run)
            labels.append(_Skill(pattern, entity, container))
        start += len(pattern) or 1
    return labels


def _last(values: Iterable[Hashable]) -> Hashable:
    return [None, *(value for value in values if value is not None)][-1]


def _edges(count: int, dependency: Any) -> list[tuple[int, int]]:
    """Between subtasks, numbered from 1."""
    if dependency == "Sequential":
        return list(pairwise(range(1, count + 1)))
    if dependency == "Seq-independent":
        return []
    if not isinstance(dependency, dict) or not all(type(v) is list for v in dependency.values()):
        raise _Unscorable("the dependency is not Sequential, Seq-independent or a table of edges")
    numbers = {str(number): number for number in range(1, count + 1)}
    try:
        edges = [(numbers[str(a)], numbers[str(b)]) for a in dependency for b in dependency[a]]
    except KeyError as error:
        raise _Unscorable(f"the dependency names subtask {error} of {count}") from error
    return list(dict.fromkeys(edges))


def _graph(skills: Sequence[_Skill], dependency: Any) -> list[_Node]:
    labels = [_Skill("start", None, None), *_subtasks(skills)]
    edges = _edges(len(labels) - 1, dependency)
    children = {child for _, child in edges}
    edges += [(_START, node) for node in range(1, len(labels)) if node not in children]
    sorter = TopologicalSorter[int]({_START: []})
    parents: list[list[int]] = [[] for _ in labels]
    for parent, child in edges:
        sorter.add(child, parent)
        parents[child].append(parent)
    try:
        order = list(sorter.static_order())[1:]
    except CycleError as error:
        raise _Unscorable("the dependency has a cycle") from error
    depths = {_START: 0}
    for node in order:
        depths[node] = 1 + max(depths[parent] for parent in parents[node])
    return [_Node(depths[n], labels[n], [labels[p] for p in parents[n]]) for n in order]


def _exact_match(wanted: Sequence[_Node], given: Sequence[_Node]) -> float:
    if not wanted:
        raise _Unscorable("the reference follows no pattern")
    unused: dict[Hashable, list[set[_Skill]]] = {}
    for depth, label, parents in given:
        unused.setdefault((depth, label, len(parents)), []).append(set(parents))
    matched = 0
    for depth, label, parents in wanted:
        alike = unused.get((depth, label, len(parents)), [])
        if match := next((others for others in alike if others.issuperset(parents)), None):
            alike.remove(match)
            matched += 1
    return matched / len(wanted) * 100
