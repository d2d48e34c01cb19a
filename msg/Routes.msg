# One for each plan, while routing is switched on.
std_msgs/Header header           # of the frame that the table was drawn from
string task_id
Route[] routes
