# What a node reports to the supervisor.
uint8 PLAN_CHECKED=0             # this node has found the objects, has the rules or knows the primitives
uint8 PRIMITIVE_DONE=1
uint8 FAILED=2

std_msgs/Header header
string task_id
string source                    # the node
uint8 kind
int32 primitive_index
Failure failure
Primitive undone                 # set if the plan ran to its end, but this one's result is gone
