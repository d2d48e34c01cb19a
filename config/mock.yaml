# robot:=mock reads ur5e.yaml, then this file. Its limits are the real arm's.
# The deadlines are generous: the emulators and the models may share two cores with the drivers.
/**/arm:
  ros__parameters:
    calibration: simulator
    connect_timeout: 300.0
    watchdog: 1.0
    state_timeout: 1.5
    supervisor_timeout: 3.0
    gripper:
      timeout: 2.0
/**/supervisor:
  ros__parameters:
    silence_timeout: 6.0
