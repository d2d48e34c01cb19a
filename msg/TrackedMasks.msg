# One for each frame of the scene camera that the tracker takes; `masks` is empty between tasks.
std_msgs/Header header           # of the frame
string task_id
ArmState arm                     # when the frame was taken
TrackedMask[] masks
