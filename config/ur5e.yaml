# robot:=ur5e. docs/hardware.md explains each setting. Put your cell's in a file of your own.
/**/arm:
  ros__parameters:
    limits:
      tool_speed: 0.1
      tool_turn_rate: 0.6
      joint_speed: 0.45  # with the next line, sets how long braking takes: 90 ms
      joint_jerk: 1000.0
      stop_force: 50.0
      first_distance: 0.06
      tracking_error: 0.1
/**/supervisor:
  ros__parameters:
    require_acceptance: true
