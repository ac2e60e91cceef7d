"""What runs in a worker process, which starts as `python -m layoutfuzz._worker`."""
