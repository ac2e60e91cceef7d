"""Counts the Triton kernels that the recorded program launches."""

from layoutfuzz._launch_hook import before_launches


class LaunchCounter:
    def __init__(self) -> None:
        self.count = 0
        before_launches(self._count)

    def _count(self) -> None:
        self.count += 1
