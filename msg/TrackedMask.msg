string name
sensor_msgs/RegionOfInterest scene_region
uint8[] scene_bits               # the mask inside the region, row by row, 8 pixels a byte, high bit first
sensor_msgs/RegionOfInterest wrist_region
uint8[] wrist_bits
float32[] points                 # x, y, z in base_link of its surface, hidden parts included
float32 confidence               # 0 to 1
float32 age                      # s since it was last seen
uint8[] seen_bits                # which of the points this frame confirms, packed like the masks
bool held                        # it is in the gripper
bool stale                       # its shape has changed, and it is about to be grounded again
