# A LeRobot policy trained on a `leap record` data set, behind vla_executor.lerobot_server.
cell_id: your-cell  # copy this file, and name the cell that the data set was recorded in
protocol: openpi
space: cartesian
mode: absolute
frame: base_link
rotation: rotvec
rate: 10
gripper: 1 closes
cameras: [scene, wrist]
image_fit: none
inputs:
  observation.images.scene: scene
  observation.images.wrist: wrist
  observation.state: pose_opening
  task: prompt
