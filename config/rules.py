"""When each primitive has ended. Disassembly and the switch monitor both run this file.

A rule is a function with a primitive's name. It gets the sliding window `w`
(`primitive_assembler/window.py` lists what is in it) and says whether the primitive is over.
Each asks for something that has happened, never only for stillness, so a pause ends nothing.
"""

RAISED = 0.025  # m: the preliminary lift of a grasp
OVER_TARGET = 0.04  # m between the middles of the object and the target, seen from above
SLOW = 0.15  # m/s
CLEAR = 0.07  # m that the hand withdraws before a primitive is over
PUSHED = 0.02  # m
END_STOP = 8.0  # N


def grasp(w):
    return w.holding.all() and w.since_grip[2] > RAISED


def move(w):
    above = w.target_offset[-1] < OVER_TARGET and w.inside_target[-1] > 0
    return w.holding[-1] and above and w.sideways_speed < SLOW


lift = move


def place(w):
    released = not w.holding.any() and not w.gripper_closing.any()
    return released and w.inside_target[-1] > 0 and w.since_grip[2] > CLEAR


def push(w):
    return w.object_travel > PUSHED and w.peak_force > END_STOP and w.from_peak_force > CLEAR
