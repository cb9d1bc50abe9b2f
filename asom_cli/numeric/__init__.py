"""Numeric primitives: array operations, parallelism, input validation, nearest-neighbour search and graphs."""
