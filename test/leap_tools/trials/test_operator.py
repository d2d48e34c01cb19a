"""Trials with an operator: what they are shown, and when the arm may move."""

import json
import re
from contextlib import nullcontext

import numpy as np
import pytest
from terminal import leap_in_terminal

from leap_core.failures import FailureCode, TaskError
from leap_core.primitives import Kind, Primitive
from leap_core.ros import convert, topics
from leap_ros.action import ExecuteTask
from leap_ros.msg import ArmState, TaskState
from leap_tools.client import Outcome
from leap_tools.trials.attended import Session
from leap_tools.trials.command import Record
from leap_tools.trials.desk import compare
from leap_tools.trials.rig import Run
from leap_tools.trials.running import plan_study
from leap_tools.trials.setups import Choices

PICTURE = np.zeros((48, 64, 3), np.uint8)


class Stage:
    """The rig, its client and the desk in one. Every plan and failure names its set-up."""

    page = "operator.html"

    def __init__(self, study, answers):
        self.client, self._study, self._answers = self, study, iter(answers)
        self.calls, self.restarts, self.questions = [], [], []

    def rehearse(self, *_):
        return 0.0

    def change_to(self, graph, also, quiet):
        self.restarts.append(list(also))
        self._setup = next(name for name, specs in self._study.setups.items() if specs is graph)

    def run(self, _instruction, on_feedback, cancel_when):
        plan = [convert.to_primitive(Primitive(Kind.GRASP, f"thing of {self._setup}"))]
        for phase in (TaskState.GROUNDING, TaskState.AWAITING_ACCEPTANCE, TaskState.EXECUTING):
            if not cancel_when():
                on_feedback(ExecuteTask.Feedback(state=TaskState(phase=phase), primitives=plan))
        summary = Outcome(TaskError(FailureCode.STALLED, f"{self._setup} froze")).summary()
        return Run(summary, {"seconds": 1, "first_motion": 1, "memory_mb": 1}, None)

    def ask(self, question, answers, *_):
        self.questions.append(question)
        answer = next(self._answers)
        if answer is KeyboardInterrupt:
            raise answer
        assert answer.partition(" ")[0] in answers, question
        return answer.partition(" ")[::2]

    def trigger(self, name):
        self.calls.append(name)
        return True, ""

    def next_message(self, topic):
        return (
            ArmState()
            if topic is topics.ARM_STATE
            else convert.to_image(PICTURE, ArmState().header)
        )

    def picture(self):
        return PICTURE

    pause = load_scene = show = interrupted = lambda *_: None
    listening = showing_layout = lambda *_: nullcontext()


def attend(folder, varied, answers):
    suite = folder / "suite.yaml"
    suite.write_text(f"{{trials: 1, tasks: T1, setups: {{alpha: , beta: {{{varied}}}}}}}")
    study = plan_study(str(suite), Choices(robot="mock"), out=folder / "out")
    stage = Stage(study, answers)
    with study.opened():
        Session(study, stage, stage, Record.NONE).run()
    return study, stage


def test_nothing_shown_gives_the_set_up_away_and_only_a_yes_moves_the_arm(tmp_path, capsys):
    answers = ["", "y", "y", "", "n", "n it planned nonsense"]
    study, stage = attend(tmp_path, "primitive_planner.examples: 1", answers)
    assert not re.search("alpha|beta", capsys.readouterr().err + "".join(stage.questions))
    assert stage.restarts == [["primitive_planner"]] * 2
    assert stage.calls == [topics.ACCEPT]
    assert [(t.success, t.note) for t in study.trials] == [
        (True, ""),
        (False, "it planned nonsense"),
    ]
    assert not any(trial.revealed for trial in study.trials)
    assert [question.split()[0] for question in stage.questions[::3]] == ["Lay", "Restore"]


def test_looking_voiding_and_breaking_off_all_go_on_the_record(tmp_path, capsys):
    with pytest.raises(KeyboardInterrupt):
        attend(
            tmp_path, "supervisor.max_retries: 0", ["", "y", "v", "", "y", "?", KeyboardInterrupt]
        )
    study, _ = attend(tmp_path, "supervisor.max_retries: 0", ["", "y", "y"] * 2)
    assert [(trial.voided, trial.revealed) for trial in study.trials] == [(2, True), (0, False)]
    shown = capsys.readouterr().err
    assert "Plan: grasp" in shown, "set-ups with one planner have nothing to hide in the plan"
    assert shown.count("froze") == 1


def test_a_thing_that_is_out_of_place_shows_twice():
    wanted, live = np.zeros((2, 240, 320, 3), np.uint8)
    wanted[200, 10] = live[200, 50] = wanted[200, 90] = live[200, 90] = 200
    assert compare(wanted, live)[200, [10, 50, 90], 0].tolist() == [100, 100, 200]


@pytest.mark.slow
def test_an_operator_compares_two_set_ups_on_the_mock_cell(tmp_path):
    suite, out = tmp_path / "suite.yaml", tmp_path / "out"
    suite.write_text(
        "trials: 1\n"
        "objects: {tin: {shape: cylinder, size: [0.05, 0.03], colour: navy}}\n"
        "tasks: {mine: {instruction: put the sponge on the plate, things: [sponge, tin]}}\n"
        "setups: {alpha: , beta: {switch_monitor.primitive_timeout: 20}}\n"
    )
    with leap_in_terminal("eval", suite, "--robot", "mock", "--out", out) as terminal:
        for trial in (1, 2):
            terminal.expect(f"Trial {trial} of 2")
            terminal.expect("Press Enter when it is ready")
            terminal.press("\n")
            terminal.expect("Planning")
            terminal.press("y\n")  # too early to count
            terminal.expect("May the arm move")
            terminal.press("\n")
            terminal.expect("May the arm move")
            terminal.press("y\n")
            terminal.expect("Moving")
            terminal.press("\n" * (trial == 2))
            terminal.expect("Did it succeed")
            assert not (out / "results.html").exists()
            terminal.press("y\n" if trial == 1 else "n I stopped it\n")
        terminal.expect("Reading 2 bags")
        assert not re.search(
            "alpha|beta", terminal.screen.partition("Trial 1")[2].split("Reading")[0]
        )
        terminal.expect("Tables:")
    first, second = (json.loads((out / f"mine-0-{turn}.json").read_text()) for turn in (1, 2))
    assert (first["success"], first["believed"], second["failure"]) == (True, True, "CANCELLED")
    assert {first["setup"], second["setup"]} == {"alpha", "beta"}
    assert all((out / path).exists() for path in (first["report"], "layouts/mine-0.png"))
