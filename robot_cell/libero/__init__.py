"""LIBERO as one more cell. Its environments run in a Python of their own."""
