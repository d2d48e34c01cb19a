# models:=cpu. Two cores are enough.
/**/blueprint_planner:
  ros__parameters:
    model: HuggingFaceTB/SmolVLM2-256M-Video-Instruct
/**/primitive_planner:
  ros__parameters:
    model: HuggingFaceTB/SmolVLM2-256M-Video-Instruct
/**/mask_tracker:
  ros__parameters:
    segmenter: facebook/sam2.1-hiera-tiny
