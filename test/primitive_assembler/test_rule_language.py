"""Rule code is not trusted: what is refused, what fails cleanly, and what the operators mean."""

import hashlib
import pickle
import random

import numpy as np
import pytest
from builders import arm_at, tracks_at
from scipy.spatial.transform import Rotation
from sketches import bare, sketch

from leap_core.failures import FailureCode, InputError, TaskError
from leap_core.primitives import Kind, Primitive
from primitive_assembler import rule_operators as ops
from primitive_assembler.boundaries import find_boundaries
from primitive_assembler.monitor import SwitchMonitor
from primitive_assembler.rule_syntax import RuleError
from primitive_assembler.rules import Rules, rules_path

SHIPPED = rules_path("").read_text()
DOUBLING = "".join(f"def f{i}(x):\n    return f{i + 1}(x) + f{i + 1}(x)\n" for i in range(40))
CHAIN = "".join(f"def f{i}():\n    return f{i + 1}()\n" for i in range(600))


def grasp(expression):
    return f"def grasp(w):\n    return {expression}\n"


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("import os", "line 1: an import"),
        ("def unused(w):\n    from os import path\n    return True", "line 2: an import"),
        ("def unused(w):\n    return open(w)", "line 2: `open` is not allowed"),
        (grasp("__import__('os')"), "two underscores"),
        (grasp("w.__class__"), "two underscores"),
        (grasp("w.time.dump('file')"), "calling a method"),
        (grasp("w.time.base"), r"`.base` does not apply"),
        (grasp("w._run"), "no signal `_run`.*holding"),
        (grasp("print(1)"), "no function `print`"),
        (grasp("np"), "`np` is not defined"),
        (grasp("lambda: 1"), "`Lambda`"),
        (grasp("f'{w}'"), "`JoinedStr`"),
        (grasp("w.position[2] > 0"), "indexing"),
        (grasp("9 ** 9 ** 9 > 0"), "`Pow`"),
        (grasp("[0] * 999999999"), "only to give choices"),
        (grasp("'grasp' * 999999999"), "does not apply"),
        (grasp("1 / 0 > 0"), "a constant is"),
        (grasp("w.next == 'twirl'"), "primitive's name"),
        (grasp("w.position > 0"), r"\(vector, number\); it takes \(number, number\)"),
        (grasp("w.time"), "must return a flag"),
        (grasp("ago(w.time, 60) > 0"), "at most 5 s"),
        (grasp("ago(w.time, w.time) > 0"), "fixed number of seconds"),
        (grasp("grasp(w)"), "calls itself"),
        (grasp("-" * 5000 + "1"), "nested too deeply|cannot be parsed|SyntaxError"),
        (grasp(" or ".join(f"w.time > {i}" for i in range(300))), "too much work"),
        (DOUBLING + "def f40(x):\n    return x\n" + grasp("f0(w.time) > 0"), "too much work"),
        (
            "def grasp(w):\n" + "    if w.holding:\n        a = 1\n" * 60 + "    return True",
            "too much",
        ),
        (
            "def grasp(w):\n    x = w.time\n" + "    x = -x\n" * 200 + "    return x > 0",
            "depend on",
        ),
        ("def grasp(w):\n    while True:\n        pass", "line 2: a loop"),
        ("def grasp(w):\n    if w.holding:\n        return True", "without `return`"),
        ("def grasp(w, more):\n    return True", "takes 2 arguments"),
        ("def grasp(w):\n    w.holding = True", "line 2: any assignment but"),
        (grasp("True") * 2, "line 3: `grasp` is defined already"),
        ("def grasp(w:", "line 1: SyntaxError"),
        (CHAIN + "X = f0()", "nested too deeply"),
        ("X = 0x" + "f" * 5000, "1e9 or more"),
        ("\0", "null"),
        ("#" * 40_000, "longer than"),
    ],
    ids=lambda value: value[-30:].replace("\0", ""),
)
def test_code_outside_the_language_is_refused_with_its_cause(code, words):
    with pytest.raises(RuleError, match=words):
        Rules(code)


def test_garbled_rules_are_refused_or_run_and_never_raise_anything_else():
    rng, words, outcomes = random.Random(0), SHIPPED.split(" "), set()
    recording, plan, _ = sketch("grasp move place", 10)
    slots = [index for index, word in enumerate(words) if word.startswith("w.") or word.isupper()]
    for _ in range(40):
        garbled = list(words)
        garbled[rng.choice(slots)] = words[rng.choice(slots)]
        try:
            find_boundaries(recording, plan, Rules(" ".join(garbled)))
            outcomes.add("ran")
        except RuleError:
            outcomes.add("refused")
    assert outcomes == {"ran", "refused"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "rules.py").write_bytes(SHIPPED.replace("\n", "\r\n").encode(encoding))
    rules = pickle.loads(pickle.dumps(Rules(tmp_path / "rules.py")))  # noqa: S301
    assert rules.digest == hashlib.sha256(SHIPPED.encode()).hexdigest()


def test_a_files_faults_name_the_file(tmp_path):
    with pytest.raises(InputError, match=r"rules\.py cannot be read"):
        Rules(tmp_path / "rules.py")
    (tmp_path / "rules.py").write_text("import os")
    with pytest.raises(InputError, match=r"rules\.py do not load: line 1"):
        Rules(tmp_path / "rules.py")


def test_a_missing_or_failing_rule_fails_the_task():
    rules, tracks = Rules(grasp("1 / (w.time - 1) > 0")), tracks_at(cube=(0, 0, 0))
    with pytest.raises(TaskError, match="No rule says when a push"):
        SwitchMonitor([Primitive(Kind.PUSH, "cube")], rules, 15)
    monitor = SwitchMonitor([Primitive(Kind.GRASP, "cube")], rules, 15)
    with pytest.raises(TaskError, match="grasp failed in line 2: divide by zero") as caught:
        any(monitor.update(arm_at((0, 0, 0), tick / 4), tracks) for tick in range(8))
    assert caught.value.code is FailureCode.RULE_FAILED


def test_a_signal_that_was_not_recorded_is_an_error_unless_the_rule_asks_first():
    recording, plan = bare(sketch("press")[0], "closing"), [Primitive(Kind.GRASP, "cube")]
    assert "no w.force" in find_boundaries(recording, plan, Rules(grasp("w.force.z > 5"))).reason
    careful = Rules(grasp("w.force.z > 5 if w.has_force else 1 <= w.time < 2"))
    assert find_boundaries(recording, plan, careful).ends == (20,)


def _last(flags, index, default):
    return max((k for k in range(index + 1) if flags[k]), default=default)


def _next(flags, index):
    return next((k for k in range(index, len(flags)) if flags[k]), len(flags) - 1)


# Each operator, its arguments, and its value at frame i from times t, flags f and numbers x.
_CAUSAL = [
    ("first", "x", lambda t, f, x, i: x[0]),
    ("at", "fx", lambda t, f, x, i: x[_last(f, i, 0)]),
    ("peak", "x", lambda t, f, x, i: max(x[: i + 1])),
    ("peak", "xf", lambda t, f, x, i: max(x[_last(f, i, 0) : i + 1])),
    ("ever", "f", lambda t, f, x, i: any(f[: i + 1])),
    ("began", "f", lambda t, f, x, i: f[i] and not (i and f[i - 1])),
    ("lasted", "f", lambda t, f, x, i: t[i] - t[_last(~f, i, -1) + 1] if f[i] else 0),
    ("ago", "xs", lambda t, f, x, i: np.interp(t[i] - 0.3, t, x)),
]
_AHEAD = [
    ("at_next", "fx", lambda t, f, x, i: x[_next(f, i)]),
    ("stays", "fs", lambda t, f, x, i: all(f[(t >= t[i]) & (t <= t[i] + 0.3)])),
]


@pytest.mark.parametrize(("name", "form", "meaning"), _CAUSAL + _AHEAD)
def test_operators_mean_the_same_in_blocks_of_any_length(name, form, meaning):
    rng, kinds = np.random.default_rng(0), {"x": ops.NUMBER, "f": ops.FLAG, "s": ops.SECONDS}
    apply = ops.OPERATORS[(name, *map(kinds.get, form))].apply
    for share in (0.0, 0.2, 0.8, 1.0):
        t, f, x = rng.uniform(0.01, 0.2, 40).cumsum(), rng.random(40) < share, rng.normal(size=40)
        for blocks in (1,) if name in ("at_next", "stays") else (1, 7, 40):
            memory, got = {}, []
            for rows in np.array_split(np.arange(40), blocks):
                values = {"x": x[rows], "f": f[rows], "s": 0.3}
                got.extend(apply(memory, t[rows], *map(values.get, form)))
            np.testing.assert_allclose(got, [meaning(t, f, x, i) for i in range(40)])
        assert sum(np.size(value) for value in memory.values()) < 20


def test_angles_agree_with_scipy():
    rng = np.random.default_rng(0)
    first, second = (Rotation.from_quat(rng.normal(size=(20, 4))) for _ in range(2))
    angle, lean = (
        ops.OPERATORS[name, ops.ORIENTATION, ops.ORIENTATION].apply(
            first.as_matrix(), second.as_matrix()
        )
        for name in ("angle", "lean")
    )
    np.testing.assert_allclose(angle, (second * first.inv()).magnitude())
    np.testing.assert_allclose(np.cos(lean), (second * first.inv()).apply([0, 0, 1])[:, 2])
