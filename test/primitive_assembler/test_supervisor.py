import pytest

from leap_core.failures import FailureCode, TaskError
from leap_core.primitives import Kind, Primitive
from primitive_assembler.supervisor import FRAMES, LOOP_NODES, Phase, Supervisor, SupervisorSettings


def hear_all(supervisor, now, but=""):
    for source in {*LOOP_NODES, FRAMES} - {but}:
        supervisor.hear(source, now)
    supervisor.tick(now)


@pytest.fixture
def supervisor():
    supervisor = Supervisor(SupervisorSettings())
    hear_all(supervisor, 0)
    return supervisor


def checked(supervisor, **options):
    task = supervisor.start("close the drawer", 0, **options)
    supervisor.take_plan(task.id, [Primitive(Kind.PUSH, "drawer")])
    for source in ("vla_executor", "switch_monitor", "mask_tracker"):
        assert task.phase is Phase.GROUNDING
        supervisor.plan_passed(task.id, source)
    return task


def test_by_default_nothing_moves_until_the_operator_accepts(supervisor):
    task = checked(supervisor)
    assert task.phase is Phase.AWAITING_ACCEPTANCE
    supervisor.accept()
    supervisor.primitive_done(task.id, 0)
    supervisor.take_arm("", None, moving=True)
    assert task.phase is Phase.STOPPING
    supervisor.take_arm("", None, moving=False)
    assert (task.phase, task.failure) == (Phase.IDLE, None)


def test_a_plan_only_task_cannot_be_accepted(supervisor):
    checked(supervisor, plan_only=True)
    with pytest.raises(TaskError, match="No plan is waiting"):
        supervisor.accept()


def test_an_unaccepted_plan_expires(supervisor):
    task = checked(supervisor)
    hear_all(supervisor, 301)
    assert task.failure.code is FailureCode.NOT_ACCEPTED


def test_a_second_task_and_news_of_an_old_one_change_nothing(supervisor):
    task = checked(supervisor)
    with pytest.raises(TaskError, match="still running"):
        supervisor.start("another", 0)
    supervisor.fail("old", TaskError(FailureCode.INTERNAL, "late"))
    supervisor.primitive_done("old", 0)
    assert (supervisor.task, task.phase) == (task, Phase.AWAITING_ACCEPTANCE)


@pytest.mark.parametrize("source", [*LOOP_NODES, FRAMES])
def test_any_silence_ends_the_task_and_is_named(supervisor, source):
    task = checked(supervisor)
    supervisor.accept()
    hear_all(supervisor, 4, but=source)
    assert (task.phase, task.failure.code) == (Phase.STOPPING, FailureCode.NODE_LOST)
    assert source in task.failure.text
    hear_all(supervisor, 10, but=source)
    with pytest.raises(TaskError, match=source):
        supervisor.start("again", 10)
