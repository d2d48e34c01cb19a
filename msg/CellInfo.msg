# Which cell this is and where its cameras are. Camera poses are of the colour optical frames.
string cell_id
geometry_msgs/Pose scene_camera  # in base_link
geometry_msgs/Pose wrist_camera  # in the frame of the tool centre point
