# openpi's examples/ur5: pi0 or pi0.5, fine-tuned on a UR5e.
cell_id: your-cell  # copy this file, and name the cell that the policy was fine-tuned in
protocol: openpi
space: joint
mode: absolute
rate: 20
gripper: 1 closes
cameras: [scene, wrist]
image_size: 224
image_fit: pad
inputs: {base_rgb: scene, wrist_rgb: wrist, joints: joints, gripper: gripper, prompt: prompt}
