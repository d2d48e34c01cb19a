# The supervisor's word on the task. The arm follows chunks only while it says EXECUTING.
uint8 IDLE=0
uint8 PLANNING=1
uint8 GROUNDING=2
uint8 AWAITING_ACCEPTANCE=3
uint8 EXECUTING=4
uint8 STOPPING=5
uint8 RECOVERING=6               # braking before another attempt

string task_id                   # of the attempt: the task's own id, then that with "+1", "+2", ...
uint8 phase
string instruction
bool closed_loop                 # outcomes are checked
bool routing                     # carries wait for the visual planner's routes
Failure failure                  # why the task ends, or has ended, early
