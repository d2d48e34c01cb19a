import pytest

from leap_core.failures import FailureCode, TaskError
from leap_core.primitives import Kind, Primitive
from primitive_assembler.supervisor import CHECKERS, FRAMES, LOOP_NODES, Supervisor
from primitive_assembler.task import Phase, SupervisorSettings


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
    supervisor.take_blueprint(task.id, ["close the drawer"])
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


def motions(kinds, *names):
    return [Primitive(Kind(kind), *names) for kind in kinds.split()]


STEPS = {
    "put the cup on the plate": motions("grasp move place", "cup", "plate"),
    "put the cube on the plate": motions("grasp move place", "cube", "plate"),
    "put the thing on the plate aside": motions("grasp move place", "thing on the plate", "aside"),
    "put the cube in the drawer": motions("grasp lift place", "cube", "drawer"),
    "open the drawer": motions("pull", "drawer"),
    "turn the knob": motions("grasp twist", "knob"),
    "pour the jug into the bowl": motions("grasp move tilt", "jug", "bowl")
    + motions("move place", "jug", "next to the bowl"),
    "pick up the cup": [],  # the put that follows brings its own grasp
}
CUP, CUBE, OPEN = "put the cup on the plate", "put the cube in the drawer", "open the drawer"
DROPPED = TaskError(FailureCode.OBJECT_LOST, "Dropped.")
CHANGED = TaskError(FailureCode.SCENE_CHANGED, "Shut.")


def answer(supervisor, *steps):
    """The planners, if they are asked; then the three checkers."""
    task = supervisor.task
    supervisor.take_blueprint(task.id, list(steps))
    supervisor.take_plan(task.id, [primitive for step in steps for primitive in STEPS[step]])
    for source in CHECKERS:
        supervisor.plan_passed(task.id, source)


def under_way(supervisor, *steps, done=0):
    task = supervisor.start(", then ".join(steps), 0)
    answer(supervisor, *steps)
    supervisor.accept()
    supervisor.primitive_done(task.id, done - 1)
    return task


def set_back(supervisor, error, held="", undone=None):
    supervisor.take_failure(supervisor.task.id, error, undone)
    supervisor.take_view(held, holding=bool(held))


def test_a_drop_repeats_only_its_step_with_no_planner_and_no_operator(supervisor):
    task = under_way(supervisor, "pick up the cup", CUP, CUBE, done=4)
    first = task.id
    set_back(supervisor, DROPPED)
    assert (task.phase, task.plan) == (Phase.GROUNDING, STEPS[CUBE])
    for source in CHECKERS:
        supervisor.plan_passed(first, source)
    assert task.phase is Phase.GROUNDING
    answer(supervisor)
    supervisor.primitive_done(first, 2)
    supervisor.take_failure(first, DROPPED)
    assert (task.phase, task.course.done, task.retries) == (Phase.EXECUTING, 3, [DROPPED])
    supervisor.primitive_done(task.id, 2)
    assert (task.phase, task.failure, task.course.done) == (Phase.STOPPING, None, 6)


def test_a_shut_drawer_is_replanned_with_an_empty_hand_and_accepted_again(supervisor):
    task = under_way(supervisor, CUP, CUBE, done=4)
    set_back(supervisor, CHANGED, "cube")
    assert (task.phase, task.request) == (Phase.PLANNING, CUBE)
    answer(supervisor, OPEN, CUBE)
    down = motions("move place", "cube", "next to the cube")
    assert (task.phase, task.plan) == (Phase.AWAITING_ACCEPTANCE, down + STEPS[OPEN] + STEPS[CUBE])
    assert task.steps == [CUP, "put the cube down", OPEN, CUBE]
    supervisor.accept()
    set_back(supervisor, DROPPED)  # on its way down, which leaves nothing to set down
    answer(supervisor, OPEN, CUBE)
    assert task.plan == STEPS[OPEN] + STEPS[CUBE]


def test_what_is_held_is_carried_on_and_a_finished_step_is_not_cleared_away(supervisor):
    second = "put the cube on the plate"
    task = under_way(supervisor, CUP, second, done=4)
    set_back(supervisor, CHANGED, "cube")
    answer(supervisor, "put the thing on the plate aside", second)
    assert (task.phase, task.plan) == (Phase.EXECUTING, STEPS[second][1:])


def test_an_undone_step_is_the_only_one_done_again(supervisor):
    task = under_way(supervisor, CUP, OPEN, done=3)
    set_back(supervisor, CHANGED, undone=STEPS[CUP][-1])
    assert (task.request, task.steps) == (CUP, [OPEN, CUP])


@pytest.mark.parametrize(("held", "kinds"), [("jug", "move place"), ("", "grasp move place")])
def test_nothing_is_poured_twice(supervisor, held, kinds):
    task = under_way(supervisor, "pour the jug into the bowl", done=3)
    for _ in range(2):
        set_back(supervisor, DROPPED, held)
        assert task.plan == motions(kinds, "jug", "next to the bowl")
        answer(supervisor)
        if task.phase is Phase.AWAITING_ACCEPTANCE:
            supervisor.accept()


def test_a_jug_that_is_moved_after_pouring_is_only_put_back(supervisor):
    pour = "pour the jug into the bowl"
    task = under_way(supervisor, pour, OPEN, done=5)
    set_back(supervisor, CHANGED, undone=STEPS[pour][-1])
    assert task.plan == motions("grasp move place", "jug", "next to the bowl")


def test_a_knob_or_an_unknown_thing_in_the_gripper_is_not_carried_off(supervisor):
    task = under_way(supervisor, "turn the knob", done=1)
    set_back(supervisor, CHANGED, "knob")
    answer(supervisor, OPEN, "turn the knob")
    assert task.failure.code is FailureCode.IRREVERSIBLE
    supervisor.take_arm("", None, moving=False)
    task = under_way(supervisor, CUP)
    supervisor.take_failure(task.id, DROPPED)
    supervisor.take_view("", holding=True)
    assert "something other than the cup" in task.failure.text
    supervisor.take_arm("", None, moving=False)
    task = under_way(supervisor, OPEN)
    set_back(supervisor, DROPPED, "drawer")
    answer(supervisor, OPEN)
    assert "stuck at the drawer" in task.failure.text


def test_it_replans_after_a_second_setback_and_gives_up_after_the_last(supervisor):
    task, requests = under_way(supervisor, CUP), []
    while task.phase is Phase.EXECUTING:
        set_back(supervisor, DROPPED)
        requests.append(task.request)
        answer(supervisor, CUP)
    assert requests[:2] == ["", CUP]
    assert (len(task.retries), task.failure.text) == (4, "Dropped. I give up after 5 attempts.")


@pytest.mark.parametrize("recovering", [False, True])
@pytest.mark.parametrize(
    "name", ["STOPPED", "CANCELLED", "GUARD_STOP", "HARDWARE_FAULT", "NODE_LOST", "POLICY_FAILED"]
)
def test_a_stop_or_a_fault_is_never_retried(supervisor, name, recovering):
    task = under_way(supervisor, CUP)
    if recovering:
        supervisor.take_failure(task.id, DROPPED)
    supervisor.take_failure(task.id, TaskError(FailureCode[name], ""))
    set_back(supervisor, DROPPED)
    assert (task.phase, task.failure.code.name) == (Phase.STOPPING, name)


def test_an_open_loop_fails_at_the_first_setback():
    supervisor = Supervisor(SupervisorSettings(closed_loop=False))
    hear_all(supervisor, 0)
    task = under_way(supervisor, CUP)
    set_back(supervisor, DROPPED)
    assert (task.phase, task.failure, task.retries) == (Phase.STOPPING, DROPPED, [])


def test_no_motion_begins_unrecorded_but_a_lost_recorder_stops_none(supervisor):
    supervisor.hear("recorder", 0)
    task = checked(supervisor)
    assert task.phase is Phase.GROUNDING
    supervisor.plan_passed(task.id, "recorder")
    supervisor.accept()
    hear_all(supervisor, 10)
    assert task.phase is Phase.EXECUTING
    supervisor.primitive_done(task.id, 0)
    supervisor.take_arm("", None, moving=False)
    assert task.failure is None
    with pytest.raises(TaskError, match=r"recorder\. Restart"):
        supervisor.start("close the drawer", 10)
    supervisor.hear("recorder", 10, "the disk is full")
    with pytest.raises(TaskError, match="disk is full"):
        supervisor.start("close the drawer", 10)


def test_a_camera_that_is_lost_before_grounding_is_named_at_once(supervisor):
    task = supervisor.start("close the drawer", 0)
    supervisor.take_plan(task.id, [Primitive(Kind.PUSH, "drawer")])
    supervisor.take_blueprint(task.id, ["close the drawer"])
    hear_all(supervisor, 4, but=FRAMES)
    assert FRAMES in task.failure.text


@pytest.mark.parametrize(("node", "ends"), [("switch_monitor", True), ("recorder", False)])
def test_a_loop_node_that_is_replaced_before_it_is_missed_ends_the_task(supervisor, node, ends):
    supervisor.recognise(node, "100")
    supervisor.recognise(node, "101")  # between tasks, which does no harm
    task = checked(supervisor)
    supervisor.accept()
    supervisor.recognise(node, "101")
    assert task.phase is Phase.EXECUTING
    supervisor.recognise(node, "102")
    assert task.phase is (Phase.STOPPING if ends else Phase.EXECUTING)
    assert (f"{node} was restarted" in str(task.failure)) == ends
