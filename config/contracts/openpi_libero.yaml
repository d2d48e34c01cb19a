# openpi's examples/libero: pi05_libero. A unit is what robosuite's OSC_POSE controller asks for.
cell_id: libero
protocol: openpi
space: cartesian
mode: delta
frame: base_link
rotation: rotvec
metres: 0.05
radians: 0.5
rate: 20
gripper: 1 closes, -1 opens
cameras: [scene, wrist]
image_size: 224
image_fit: pad
mirrored: true  # its evaluation turns LIBERO's upside-down pictures by 180°
inputs:
  observation/image: scene
  observation/wrist_image: wrist
  observation/state: pose_fingers
  prompt: prompt
