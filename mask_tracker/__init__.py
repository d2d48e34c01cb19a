"""Finds named objects, segments them and follows them."""
