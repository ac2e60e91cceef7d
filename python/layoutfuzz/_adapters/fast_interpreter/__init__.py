"""Speeds up Triton's interpreter in a worker, without changing what it computes.

Most of its time goes to Triton's front end, which checks and promotes types at every operation.
The compiler runs the same front end without values, so its work depends on types and constants
alone. It is traced once for each of those, and the builder calls that it made are replayed.
"""
