"""The learned video trackers, behind one interface."""
