"""Differential layout fuzzing for tensor kernels.

Importing this package must not import torch: some backends have to be imported first.
"""
