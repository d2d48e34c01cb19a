# robot:=libero reads sim.yaml, then this file. As in LIBERO's usual protocol, the world waits for
# the policy, and five actions of each answer are run.
/**/vla_executor:
  ros__parameters:
    blocking: 0.25
    policy_timeout: 20.0
/**/switch_monitor:
  ros__parameters:
    primitive_timeout: 26.0  # the longest episode: its steps are the limit that counts
    drawer_open: 0.14
