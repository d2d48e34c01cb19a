# OpenVLA's vla-scripts/deploy.py, with BridgeData V2's actions: one for each request.
cell_id: bridge-widowx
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
constants: {unnorm_key: bridge_orig}
