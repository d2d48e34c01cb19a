string name                      # grasp, place, lift, move, push, pull, insert, press, twist, tilt or rotate
string object
string target                    # empty if there is none
