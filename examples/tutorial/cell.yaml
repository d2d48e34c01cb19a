# The tutorial's parameters. Paths start from the working directory.
/**/mask_tracker:
  ros__parameters:
    gallery: gallery.safetensors
/**/vla_executor:
  ros__parameters:
    policy: policy.safetensors
