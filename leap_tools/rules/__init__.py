"""`leap rules`: show, check, fit and generate rule code."""
