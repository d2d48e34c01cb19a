# pi0.5 fine-tuned on `leap-train export --format openpi`, with openpi's LeRobotLiberoDataConfig.
cell_id: your-cell  # the export's own copy names the cell, the rate and the primitives
protocol: openpi
space: cartesian
# Past an episode's end the loader repeats the last action. A pose then holds; a delta would run on.
mode: absolute
frame: base_link
rotation: rotvec
rate: 10
gripper: 1 closes
cameras: [scene, wrist]
image_size: 224
image_fit: pad
inputs:
  observation/image: scene
  observation/wrist_image: wrist
  observation/state: pose_opening
  prompt: prompt
