# Waypoints for the arm: `poses` (tool centre point in base_link) or `joints`, never both.
# A chunk without waypoints brakes the arm. One without a task only says that a frame was seen.
std_msgs/Header header           # the time of the observation
string task_id
int32 primitive_index
float64 latency                  # s; a simulator in lockstep delivers the chunk this much later
float64 start                    # trajectory time of the first waypoint, s
float64 period                   # s between waypoints
geometry_msgs/Pose[] poses
float64[] joints                 # six for each waypoint, rad
bool[] gripper_closing           # one for each waypoint
