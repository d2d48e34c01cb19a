# One for each TrackedMasks message, with the same header.
std_msgs/Header header
string task_id
int32 index                      # in the plan; -1 when no primitive is running
Primitive primitive
float64 replayed_latency         # s; 0, but in a replay the latency that the executor assumed at the time
