# What a node runs with.
string node
string version                   # of leap_ros
string parameters                # JSON
string[] files                   # the weights, rules and other files that it has read
string[] sha256                  # of each
string facts                     # JSON: what no parameter says, such as the rules' code or the simulated scene
