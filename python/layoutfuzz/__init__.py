"""Differential layout fuzzing for tensor kernels.

Importing this package must not import torch: some backends have to be imported first.
`record` imports it before pytest starts, which would warn of that without PYTEST_DONT_REWRITE.
"""

from layoutfuzz._api import check, check_call, fuzz
from layoutfuzz._options import Options
from layoutfuzz._recording import record
from layoutfuzz._results import CannotTestError, Finding, FindingsError, Report, UsageError

__all__ = [
    "CannotTestError",
    "Finding",
    "FindingsError",
    "Options",
    "Report",
    "UsageError",
    "check",
    "check_call",
    "fuzz",
    "record",
]
