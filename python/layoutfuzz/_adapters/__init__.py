"""The targets that are written in Python, and the hooks into Triton. Only workers import these."""
