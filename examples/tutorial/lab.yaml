# The tutorial's scene, and its trials.
objects:
  can: {shape: cylinder, size: [0.045, 0.07], colour: dark orange, mass: 0.08}
  tray: {shape: tray, size: [0.18, 0.14, 0.02], colour: "#3060c0"}
tasks:
  tidy:
    instruction: put the can in the tray
    things: [can]
    fixtures: [tray]
    open: none
    distractors: false
    goals: [[can, tray]]
    start: The can stands on the table, clear of the tray.
    success: The can stands in the tray, and the gripper has let go.
trials: 5
