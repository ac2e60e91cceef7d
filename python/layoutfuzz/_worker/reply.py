"""How a call ended, as the C++ core reads it."""

import enum
from typing import Any, NamedTuple


class Ending(enum.IntEnum):
    """As Ending::How in oracles/verdict/observation.h."""

    RETURNED = 0
    NOT_EXERCISED = 1
    DECLINED = 2
    CANNOT_RUN = 3
    RAISED = 4
    BROKEN = 6
    NOT_COMPILED = 7  # The core throws NotCompiled for it.


class Form(enum.IntEnum):
    """As Raised::Form in oracles/verdict/refusal.h."""

    REFUSAL = 0
    OWN_RAISE = 1
    COMPILED_CHECK = 2
    ACCIDENT = 3


class Site(NamedTuple):
    file: str
    line: int
    function: str


class Reply(NamedTuple):
    """How a call ended. targets/python/python_host.cpp reads it by position."""

    ending: Ending
    results: list[Any]
    message: str = ""
    log: str = ""
    origin: str = ""
    form: Form = Form.ACCIDENT
    text: str = ""
    is_unimplemented: bool = False
    frame: Site | None = None


class LaunchMode(NamedTuple):
    """How a call's Triton kernels ran."""

    is_interpreted: bool
    is_autotuned: bool
    combines_masks: bool = False
