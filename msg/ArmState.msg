# The arm and the gripper at one moment. Poses are of the tool centre point, in base_link.
std_msgs/Header header
float64[6] joints                # rad
geometry_msgs/Pose tool          # measured
geometry_msgs/Pose reference     # where the chunks have led by now; the tool follows it smoothly
geometry_msgs/Vector3 force      # N, acting on the tool
float64 gripper_opening          # m
bool gripper_closing             # the last command
bool holding                     # the fingers closed on something
bool moving
float64 trajectory_time          # s; runs slow with the speed scaling and stands still in a hold
string task_id                   # the task whose chunks it follows; empty if none
Failure stop                     # the latched stop, if there is one
