# OpenVLA-OFT's vla-scripts/deploy.py, with a LIBERO checkpoint: eight actions for each request.
cell_id: libero
protocol: act
space: cartesian
mode: delta
frame: base_link
rotation: rotvec
metres: 0.05
radians: 0.5
rate: 20
gripper: 1 opens
cameras: [scene, wrist]
image_size: 224
image_fit: stretch
mirrored: true  # its evaluation turns LIBERO's upside-down pictures by 180°
inputs: {full_image: scene, wrist_image: wrist, state: pose_fingers, instruction: prompt}
