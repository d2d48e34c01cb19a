string task_id
string instruction
sensor_msgs/Image image
