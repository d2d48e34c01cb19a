# A LeRobot policy trained on `leap-train export --format lerobot`, behind vla_executor.lerobot_server.
cell_id: your-cell  # the export's own copy names the cell, the rate and the primitives
protocol: openpi
space: cartesian
mode: absolute
frame: base_link
rotation: rotvec
rate: 10
gripper: 1 closes
cameras: [scene, wrist]
image_size: 224
image_fit: pad
inputs:
  observation.images.scene: scene
  observation.images.wrist: wrist
  observation.state: pose_opening
  task: prompt
