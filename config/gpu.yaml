# models:=gpu. Qwen3-VL plans and finds the objects, and Cutie follows them. Never run with their
# real weights. Each node loads its own copy; give them one server's `url` and `finder_url` instead.
/**/blueprint_planner:
  ros__parameters:
    backend: chat
    model: Qwen/Qwen3-VL-2B-Instruct # or what `leap-train blueprint` wrote
/**/primitive_planner:
  ros__parameters:
    backend: chat
    model: Qwen/Qwen3-VL-2B-Instruct
/**/mask_tracker:
  ros__parameters:
    finder: qwen3-vl
    finder_model: Qwen/Qwen3-VL-2B-Instruct
    keyframe_tracker: cutie
    keyframe_size: 768
    keyframe_period: 0.1
