# OpenVLA-OFT fine-tuned on `leap-train export --format oft`: eight actions for each request.
cell_id: your-cell  # the export's own copy names the cell, the rate and the primitives
protocol: act
space: cartesian
mode: delta
frame: base_link
rotation: euler_xyz
rate: 10
gripper: 1 opens
cameras: [scene, wrist]
image_size: 224
image_fit: stretch
inputs: {full_image: scene, wrist_image: wrist, state: pose_fingers, instruction: prompt}
