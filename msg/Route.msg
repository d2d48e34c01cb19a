# The way of one carry, in base_link.
int32 primitive_index            # of the carry's first lift or move
geometry_msgs/Point start        # where the thing was expected, and
geometry_msgs/Point goal         # its target
geometry_msgs/Point[] waypoints  # between the two; none if nothing is in the way
string refusal                   # why the planned pictures are not followed; empty if they are
uint8[] filmstrip                # those pictures side by side, as a PNG
