"""`leap record`: teleoperated demonstrations, into a LeRobot data set."""
