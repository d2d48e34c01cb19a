# OpenVLA fine-tuned on `leap-train export --format openvla`: one action for each request.
cell_id: your-cell  # the export's own copy names the cell, the rate and the primitives
protocol: act
space: cartesian
mode: delta
frame: base_link
rotation: euler_xyz
rate: 5
gripper: 1 opens
cameras: [scene]
image_size: 224
image_fit: stretch
inputs: {image: scene, instruction: prompt}
constants: {unnorm_key: leap_primitives}
