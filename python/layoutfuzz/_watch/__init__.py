"""Sees the loads and stores of Triton's kernels. oracles/site decides which of them strayed."""
