"""PrimitiveVLA's assembly: steps become primitives, and rules switch between them."""
