# Why a task ended early. NONE means that it did not.
uint8 NONE=0
uint8 BAD_INSTRUCTION=1
uint8 BUSY=2
uint8 NOT_READY=3
uint8 PLANNING_FAILED=4
uint8 OBJECT_NOT_FOUND=5
uint8 OBJECT_LOST=6
uint8 PRIMITIVE_TIMEOUT=7
uint8 RULE_FAILED=8
uint8 POLICY_FAILED=9
uint8 GUARD_STOP=10
uint8 HARDWARE_FAULT=11
uint8 NODE_LOST=12
uint8 CANCELLED=13
uint8 STOPPED=14
uint8 NOT_ACCEPTED=15
uint8 INTERNAL=16
uint8 OUTCOME_FAILED=17          # a primitive did not bring about what it should
uint8 SCENE_CHANGED=18           # the plan no longer fits what the camera sees
uint8 STALLED=19                 # the policy answers, but moves nothing
uint8 IRREVERSIBLE=20            # no primitive can put it right

uint8 code
string text
