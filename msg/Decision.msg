# What a node is about to decide, and from what. It is sent before the work, so that a bag has the
# inputs of a decision that never came.
int64 NO_CHANCE=-1               # it draws no random numbers
int64 UNKNOWN_SEED=-2            # a server decides, and may draw its own

std_msgs/Header header           # of the frame
string task_id
string node
string subject                   # blueprint, primitives, grounding, pointing, tracking, keyframe, route, switch or chunk
string[] inputs                  # topics
builtin_interfaces/Time[] stamps # of the message that it takes from each
int64 seed
string detail                    # JSON: inputs that are on no topic, such as a click or the assumed latency
