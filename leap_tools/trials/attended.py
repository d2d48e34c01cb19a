"""Trials on the robot, which an operator lays out, allows and judges, blind to the set-up."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from std_srvs.srv import SetBool

from leap_core.commands import console
from leap_core.failures import FailureCode, InputError, TaskError
from leap_core.files import read_yaml, write_text
from leap_core.pictures import read_picture, write_picture
from leap_core.ros import convert, topics
from leap_ros.msg import TaskState
from leap_tools.live_cell import free_namespace
from leap_tools.narration import narrate
from leap_tools.trials.command import Record
from leap_tools.trials.desk import Desk
from leap_tools.trials.reports import discard_unwanted
from leap_tools.trials.rig import Rig, open_rig
from leap_tools.trials.setups import differing_nodes
from leap_tools.trials.study import Slot, Study, file_name

_MARGIN = 1.2  # on the slowest set-up's start
_PLANNERS = {"blueprint_planner", "primitive_planner"}
# The words of any other stop could name a limit or a timeout that the set-ups differ in.
_NEUTRAL_STOPS = (FailureCode.HARDWARE_FAULT, FailureCode.STOPPED)


def run_with_operator(study: Study, record: Record) -> None:
    graph = next(iter(study.setups.values()))
    console.print("Starting the nodes and loading the models")
    with (
        free_namespace(study.choices.namespace, real=study.choices.robot == "ur5e") as namespace,
        open_rig(graph, namespace, study.out / "logs") as rig,
    ):
        rig.wait_until_ready()
        Session(study, rig, Desk(rig.client, study.out), record).run()


class Session:
    """Nothing here moves the arm but an accepted plan; the operator restores its pose by hand."""

    def __init__(self, study: Study, rig: Rig, desk: Desk, record: Record) -> None:
        self._study, self._rig, self._desk, self._record = study, rig, desk, record
        self._client = rig.client
        self._varied = differing_nodes(*study.setups.values())
        self._blind = len(study.setups) > 1
        self._revealed = self._declined = self._moving = False
        self._phase = TaskState.IDLE

    def run(self) -> None:
        study = self._study
        self._clear_stop()
        slowest = self._rig.rehearse(study.setups, self._varied) if self._blind else 0.0
        console.print(f"Keep {self._desk.page} open in a browser.")
        while study.missing:
            slot = study.missing[0]
            console.print(f"\nTrial {len(study.done) + 1} of {len(study.slots)}: {slot.entry.name}")
            self._clear_stop()
            with self._discreetly():
                # The same nodes restart each time, and for as long, whichever set-up comes.
                end = time.monotonic() + _MARGIN * slowest
                self._rig.change_to(study.setups[slot.setup], self._varied, quiet=self._blind)
                self._client.pause(end - time.monotonic())
                self._restore_layout(slot)
                self._try(slot)

    @contextmanager
    def _discreetly(self) -> Iterator[None]:
        try:
            yield
        except (InputError, TaskError) as error:
            if not self._blind or getattr(error, "code", None) is FailureCode.CANCELLED:
                raise
            write_text(path := self._study.out / "logs/error.txt", f"{error}\n")
            text = f"The graph has failed. {path} says why, and may give the set-up away."
            raise TaskError(FailureCode.NODE_LOST, text) from None

    def _clear_stop(self) -> None:
        while stop := convert.from_failure(self._client.next_message(topics.ARM_STATE).stop):
            shown = stop.code in _NEUTRAL_STOPS or not self._blind
            why = stop.text if shown else f"({stop.code.name.lower().replace('_', ' ')})"
            self._desk.ask(f"The arm is stopped: {why}\nMake it safe. Enter r to reset it.", ["r"])
            console.print(self._client.trigger(topics.RESET)[1])
            self._client.pause(0.3)

    def _restore_layout(self, slot: Slot) -> None:
        study, entry = self._study, slot.entry
        number = (slot.seed - study.seeds[0]) % study.suite.file.layouts
        path = study.out / "layouts" / f"{file_name(entry.name)}-{number}.png"
        wanted = read_picture(path) if path.exists() else None
        console.print(f'Instruction: "{entry.instruction}"')
        if entry.own and entry.own.start:
            console.print(f"Start: {entry.own.start}")
        if study.choices.robot == "mock":  # which nobody can reach into
            self._client.load_scene(study.scene_of(entry), study.seeds[0] + number)
            console.print("The mock cell has laid the scene out for you.")
        job = (
            "Lay out a new start, which later trials restore"
            if wanted is None
            else "Restore the start"
        )
        question = f"{job}, the arm too. Press Enter when it is ready, or g to guide the arm."
        with self._desk.showing_layout(wanted):
            while self._desk.ask(question, ["", "g"])[0] == "g":
                self._guide()
        self._clear_stop()
        if wanted is None:
            write_picture(path, self._desk.picture())

    def _guide(self) -> None:
        answer = self._client.call(SetBool, topics.FREEDRIVE, SetBool.Request(data=True))
        console.print(answer.message)
        if answer.success:
            try:
                self._desk.ask("Guide the arm by hand, then press Enter.", [""])
            finally:
                self._client.call(SetBool, topics.FREEDRIVE, SetBool.Request(data=False))
            self._rig.wait_until_ready(quiet=self._blind)

    def _try(self, slot: Slot) -> None:
        # Each start is noted first, so that not even Ctrl-C can hide a trial that was going badly.
        log = self._study.out / "starts" / f"{slot.name}.json"
        earlier = read_yaml(log, list[bool]) if log.exists() else []
        self._revealed, self._declined, self._moving = any(earlier), False, False

        def note_start() -> None:
            write_text(log, str([*earlier, self._revealed]).lower())

        note_start()
        console.print("Planning. The arm stays still until you allow it to move.")
        try:
            with self._client.listening(topics.TASK_STATE, self._on_state):
                run = self._rig.run(slot.entry.instruction, self._on_feedback, self._should_stop)
            verdict, note = self._verdict(
                slot, run.summary["reason"] or "The loop says it is done."
            )
        finally:
            note_start()
        if verdict == "v":
            return
        success, summary = verdict == "y", run.summary
        reason = summary["reason"] or (None if success else "The operator judged it a failure.")
        found = summary | {"success": success, "achieved": success, "believed": summary["success"]}
        found |= {
            "reason": reason,
            "note": note,
            "revealed": self._revealed,
            "voided": len(earlier),
        }
        bag = discard_unwanted(run.bag, self._record, success=success)
        self._study.add(slot, bag, **found, **run.measures)

    def _on_state(self, state: TaskState) -> None:
        self._phase = state.phase

    def _should_stop(self) -> bool:
        return self._declined or (self._moving and self._desk.interrupted())

    def _on_feedback(self, feedback: Any) -> None:
        if feedback.state.phase != TaskState.AWAITING_ACCEPTANCE:
            if not self._blind and feedback.state.phase != TaskState.PLANNING:
                narrate(feedback)
            return
        self._phase, self._moving = TaskState.AWAITING_ACCEPTANCE, False
        answer = "?"
        while answer == "?":
            hidden = self._show_plan(feedback)
            peek = f"; ? shows the {hidden}, and marks the trial as not blind" if hidden else ""
            question = f"May the arm move? y or n{peek}."
            answer = self._desk.ask(question, ["y", "n", *["?"] * bool(hidden)], self._too_late)[0]
            self._revealed |= answer == "?"
        self._declined = answer != "y" or not self._client.trigger(topics.ACCEPT)[0]
        if not self._declined:
            self._moving = True
            console.print("Moving. Enter stops the arm and ends the trial.")

    def _too_late(self) -> bool:
        return self._phase in (TaskState.STOPPING, TaskState.IDLE)

    def _show_plan(self, feedback: Any) -> str:
        """Returns what it has held back, because the set-ups differ in the node that makes it."""
        varied = set() if self._revealed else set(self._varied)
        if varied & _PLANNERS:
            return "plan and its masks"
        ahead = feedback.primitives[feedback.primitives_done :]
        console.print(f"Plan: {', '.join(str(convert.from_primitive(each)) for each in ahead)}")
        if "mask_tracker" in varied:
            return "masks"
        self._desk.show(convert.from_colour(self._client.next_message(topics.OVERLAY)))
        console.print("Its masks are on the page.")
        return ""

    def _verdict(self, slot: Slot, account: str) -> tuple[str, str]:
        console.print("The trial is over." if self._blind else account)
        if slot.entry.own and slot.entry.own.success:
            console.print(f"Success means: {slot.entry.own.success}")
        peek = " ? shows the loop's account, and marks the trial as not blind." * self._blind
        question = f"Did it succeed? y or n, then any note; v voids it, to be run again.{peek}"
        while (answer := self._desk.ask(question, ["y", "n", "v", "?"]))[0] == "?":
            self._revealed = self._blind
            console.print(account)
        return answer
