"""`leap eval`: trials of a suite on the whole graph, and the tables that they give."""
