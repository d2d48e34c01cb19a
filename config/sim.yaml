# robot:=sim. docs/reference.md lists every parameter.
/**:
  ros__parameters:
    use_sim_time: true
/**/arm:
  ros__parameters:
    supervisor_timeout: 5.0  # generous: models and simulation may share two cores
/**/supervisor:
  ros__parameters:
    require_acceptance: false
    silence_timeout: 6.0
