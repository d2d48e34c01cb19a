# The supervisor's word on the task. The arm follows chunks only while it says EXECUTING.
uint8 IDLE=0
uint8 PLANNING=1
uint8 GROUNDING=2
uint8 AWAITING_ACCEPTANCE=3
uint8 EXECUTING=4
uint8 STOPPING=5

string task_id
uint8 phase
string instruction
