std_msgs/Header header           # of the image that was planned on
string task_id
string[] steps
