# ruff: noqa: F821
"""When each primitive has ended. Disassembly and the switch monitor both run this file.

A rule is a function with a primitive's name. It reads the signals `w` at one moment, and says
whether the primitive is over; docs/rules.md describes the language. Each asks for something that
has happened, never only for stillness, so a pause ends nothing.
"""

SETTLED = 0.19  # s for which the gripper must have held on, or been open
RAISED = 0.025  # m: the preliminary lift of a grasp
CARRIED = 0.04  # m sideways, which will do instead
KEPT = 3.0  # s: a grip that is given up sooner, with nothing done, was a miss or a regrasp
NUDGED = 0.01  # m, or
BEGUN = 0.08  # rad, show that work on a gripped handle has begun
LIFTED = 0.05  # m more, for a lift that has no place to go to
CENTRED = 0.02  # m between the middles of the object and the target, seen from above
OVER_TARGET = 0.04  # m, likewise, that will do
PATIENCE = 1.5  # s after which a firm grip, a height or a place over the target will do
SLOW = 0.15  # m/s
LOWERED = 0.02  # m
CLEAR = 0.07  # m that the hand withdraws before a primitive is over
PUSHED = 0.02  # m
END_STOP = 8.0  # N
PRESSED = 6.0  # N
PULLED = 0.04  # m
TURNED = 0.35  # rad
TILTED = 0.6  # rad
UPRIGHT = 0.15  # rad


def since_grip(w):
    """The hand's displacement since it last took hold or let go."""
    return w.position - at(began(w.holding) or began(not w.holding), w.position)


def gripping(w):
    """Without a sensor, fingers that the last primitive left shut would seem to hold something."""
    left_shut = w.previous in ("", "push", "press") and not ever(not w.closing)
    return w.holding and (w.has_grip_sensor or not left_shut)


def turn_in_grip(w):
    return angle(at(began(w.holding), w.orientation), w.orientation)


def sideways_speed(w):
    return flat(w.position - ago(w.position, 0.2)) / 0.2


def lowered(w):
    return peak(w.position.z) - w.position.z > LOWERED


def withdrawn(w):
    """It has let go and moved clear. Many recordings stop before the hand is clear."""
    released = lasted(not w.holding and not w.closing) >= SETTLED
    return (released and norm(since_grip(w)) > CLEAR) or (w.last_frame and not w.closing)


def grasp(w):
    # Only a recording shows what becomes of a grip. Live, `stays` takes it to be kept.
    carried = at_next(not w.holding, w.position) - at(began(w.holding), w.position)
    kept = stays(w.holding, KEPT) or flat(carried) > CARRIED
    if w.next in ("twist", "pull", "rotate"):
        turn = angle(at(began(w.holding), w.orientation), at_next(not w.holding, w.orientation))
        begun = norm(since_grip(w)) > NUDGED or turn_in_grip(w) > BEGUN
        return gripping(w) and (begun or lasted(w.holding) > PATIENCE) and (kept or turn > TURNED)
    taken = since_grip(w).z > RAISED or flat(since_grip(w)) > CARRIED
    return lasted(gripping(w)) >= SETTLED and taken and kept


def above(w, offset):
    """It is right above a place, or near enough and going no nearer."""
    near = flat(offset) < OVER_TARGET
    staying = near and sideways_speed(w) < SLOW / 4 and (lowered(w) or lasted(near) > PATIENCE)
    return (flat(offset) < CENTRED and sideways_speed(w) < SLOW) or staying


def over_release(w):
    """Without masks, the target is wherever the recording shows the hand letting go."""
    step = w.position - ago(w.position, 0.2)
    diving = lowered(w) and -step.z > 2 * flat(step) + NUDGED / 2
    if at_next(not w.holding, w.holding):  # it never does, or this is live
        return diving and flat(since_grip(w)) > CARRIED
    offset = at_next(not w.holding, w.position) - w.position
    return above(w, offset) or (diving and flat(offset) < CLEAR) or not w.holding


def move(w):
    arrived = w.has_target and w.holding and above(w, w.object - w.target) and w.inside_target > 0
    if w.next == "tilt":
        leaning = lean(first(w.orientation), w.orientation) > UPRIGHT
        foreseen = not w.has_target and at_next(leaning, leaning)
        there = foreseen and above(w, at_next(leaning, w.position) - w.position)
        return arrived or (w.holding and (leaning or there))
    if w.has_target:
        return arrived
    return over_release(w) or (w.last_frame and w.holding)


def lift(w):
    high = w.holding and since_grip(w).z > LIFTED
    if w.next == "move":
        rise = w.position.z - ago(w.position.z, 0.2)
        leaving = flat(since_grip(w)) > CARRIED and sideways_speed(w) > rise / 0.2
        return (w.holding and leaving) or lasted(high) > PATIENCE
    if w.next in ("place", "insert", "tilt") or w.has_target:
        return move(w)
    return high or (w.last_frame and w.holding)


def place(w):
    if w.has_target:
        return withdrawn(w) and w.inside_target > 0
    return withdrawn(w) or (not w.has_grip_sensor and w.last_frame and lowered(w))


def insert(w):
    return place(w) or (not w.has_grip_sensor and w.last_frame)


def backed_off(w, contact, onward):
    """The hand is clear of where it last made contact, and not because it pushed on."""
    away = w.position - at(contact, w.position)
    return ever(contact) and (norm(away) > CLEAR or w.last_frame) and along(away, onward) < PUSHED


def felt(w, newtons):
    contact = norm(w.force) > newtons
    return backed_off(w, contact, -at(contact, w.force))


def stroke(w):
    """From motion alone: the hand came down, travelled level, and has turned back or up."""
    step = w.position - ago(w.position, 0.3)
    descending = -step.z > max(flat(step), NUDGED)
    run = w.position - at(descending, w.position)
    reach = flat(run) - abs(run.z)
    furthest = reach >= peak(reach, descending)
    away = w.position - at(furthest, w.position)
    back = norm(away) > CLEAR and away.z > -NUDGED
    return peak(reach, descending) > PUSHED and (back or w.last_frame)


def push(w):
    if not w.has_object:
        return felt(w, END_STOP) if w.has_force else stroke(w)
    shift = w.object - first(w.object)
    sliding = norm(shift) > peak(ago(norm(shift), 0.3)) + NUDGED / 2
    stopped = w.has_force and norm(w.force) > END_STOP
    contact = stopped if ever(stopped) else sliding
    return norm(shift) > PUSHED and backed_off(w, contact, shift)


def press(w):
    lowest = w.position.z <= -peak(-w.position.z)
    if w.next == "push":
        pressing = norm(w.force) > PRESSED if w.has_force else lowered(w)
        settled = w.position.z > ago(w.position.z, 0.3) - NUDGED / 2
        return pressing and settled and sideways_speed(w) > SLOW / 3
    if w.has_force:
        return felt(w, PRESSED)
    risen = w.position.z - at(lowest, w.position.z)
    return ever(lowered(w)) and (risen > CLEAR or w.last_frame)


def finished(w, worked):
    """The work was done in a grip; the hand has withdrawn, or is carrying the thing off."""
    done = ever(gripping(w) and worked)
    if w.next in ("lift", "move", "place", "insert"):
        return done and w.holding and w.position.z + peak(-w.position.z, began(worked)) > NUDGED
    return done and (withdrawn(w) or (not w.has_grip_sensor and w.last_frame))


def hooked(w):
    """People also open doors and drawers with open fingers."""
    empty = not ever(w.closing) and stays(not w.closing, 1.0)
    rising = w.position.z > ago(w.position.z, 0.5) + NUDGED
    return not w.has_grip_sensor and empty and stroke(w) and (rising or w.last_frame)


def pull(w):
    return finished(w, norm(since_grip(w)) > PULLED) or hooked(w)


def twist(w):
    return finished(w, turn_in_grip(w) > TURNED)


def rotate(w):
    return finished(w, turn_in_grip(w) > TURNED or norm(since_grip(w)) > PULLED) or hooked(w)


def tilt(w):
    leaning = lean(first(w.orientation), w.orientation)
    back = w.holding and leaning < UPRIGHT
    return peak(leaning) > TILTED and (back or withdrawn(w) or w.last_frame)
