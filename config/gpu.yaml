# models:=gpu. Qwen3-VL finds the objects and Cutie follows them. Never run with their real weights.
/**/mask_tracker:
  ros__parameters:
    finder: qwen3-vl
    finder_model: Qwen/Qwen3-VL-2B-Instruct
    keyframe_tracker: cutie
    keyframe_size: 768
    keyframe_period: 0.1
