# Waypoints for the arm: `poses` (tool centre point in base_link) or `joints`, never both.
# A chunk without waypoints says that the executor saw this observation and has nothing to do.
std_msgs/Header header           # the time of the observation
string task_id
int32 primitive_index
float64 start                    # trajectory time of the first waypoint, s
float64 period                   # s between waypoints
geometry_msgs/Pose[] poses
float64[] joints                 # six for each waypoint, rad
bool[] gripper_closing           # one for each waypoint
