"""Runs one of Triton's builtins on tensors without values, to see which builder calls it makes."""

from __future__ import annotations

import functools
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

import triton.language as tl

_MAKES_VALUE = re.compile(r"create_\w+|get_(u?int\d+|fp\d+|null_value|all_ones_value)")
_MAKES_TYPE = re.compile(r"get_\w+_ty")
# A builder's other attributes, such as the program's id, change between calls.
_SETTINGS = {"options", "codegen_fns"}
_MOST_BRANCHES = 4  # On one path.


class Untraceable(BaseException):
    """Not an Exception, or the front end might catch it and go another way."""


def _refuse(*_: Any, **__: Any) -> NoReturn:
    raise Untraceable


class Symbol:
    """Stands for a builder's value. Any look at it ends the trace."""

    __slots__ = ("layoutfuzz_name",)

    def __init__(self, name: str) -> None:
        self.layoutfuzz_name = name

    __getattr__ = __getitem__ = __iter__ = __bool__ = __eq__ = __hash__ = __repr__ = _refuse
    __class__ = property(_refuse)


@dataclass
class Step:
    result: str
    method: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


@dataclass
class Return:
    value: Any  # A tensor or None.


@dataclass
class Branch:
    """The interpreter gives a tensor a truth value, which a test such as `if mask:` then sees."""

    tensor: Any
    if_true: Trace
    if_false: Trace


@dataclass
class Trace:
    steps: list[Step]
    end: Return | Branch


@dataclass(eq=False)
class Operand:
    """A tensor among the arguments, as an expression of `args` and `kwargs`."""

    path: str


class _Undecided(BaseException):
    pass


class _Run:
    """One path through a builtin: `decisions` answers its truth tests in turn."""

    def __init__(self, decisions: list[bool]) -> None:
        self.steps: list[Step] = []  # Since the last decision.
        self._decisions, self._count = iter(decisions), 0
        self._operands: dict[int, tuple[Any, dict[str, Any], Operand]] = {}

    def without_values(self, value: Any, path: str) -> Any:
        kind = type(value)
        if kind is tuple or kind is list:
            return kind(self.without_values(x, f"{path}[{i}]") for i, x in enumerate(value))
        if kind is dict:
            return {name: self.without_values(x, f"{path}[{name!r}]") for name, x in value.items()}
        if kind is not tl.tensor:
            return value
        tensor = object.__new__(tl.tensor)
        fields = vars(value) | {"handle": Symbol(f"{path}.handle")}
        vars(tensor).update(fields)
        self._operands[id(tensor)] = (tensor, fields, Operand(path))
        return tensor

    def record(self, method: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Symbol:
        self._count += 1
        self.steps.append(Step(f"value{self._count}", method, args, kwargs))
        return Symbol(self.steps[-1].result)

    def decide(self, tensor: Any) -> bool:
        for decision in self._decisions:
            self.steps = []
            return decision
        raise _Undecided(tensor)

    def named(self, tensor: Any) -> Any:
        return self._operands[id(tensor)][2] if id(tensor) in self._operands else tensor

    def changed_an_operand(self) -> bool:
        return any(
            vars(tensor).keys() != fields.keys()
            or any(vars(tensor)[name] is not value for name, value in fields.items())
            for tensor, fields, _ in self._operands.values()
        )


class Tracer:
    def __init__(self, builder: Any) -> None:
        self.is_active = False
        self._builder, self._run = builder, _Run([])
        self._stand_ins = {
            name: functools.partial(self._record, name) if _MAKES_VALUE.fullmatch(name) else _refuse
            for name in dir(type(builder))
            if not name.startswith("__")
            and not _MAKES_TYPE.fullmatch(name)
            and callable(getattr(builder, name))
        }

    def _record(self, method: str, /, *args: Any, **kwargs: Any) -> Symbol:
        return self._run.record(method, args, kwargs)

    def trace(
        self, builtin: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Trace:
        """Touches no memory. Raises Untraceable if the builtin raises, warns or needs values."""
        overrides, truth = dict(vars(self._builder)), tl.tensor.__bool__
        try:
            self.is_active = True
            state = {name: Symbol(f"builder.{name}") for name in overrides.keys() - _SETTINGS}
            vars(self._builder).update(state | self._stand_ins)
            tl.tensor.__bool__ = lambda tensor: self._run.decide(tensor)
            with warnings.catch_warnings():
                warnings.simplefilter("error")
                return self._explore(builtin, args, kwargs, [])
        except Exception as error:
            raise Untraceable from error
        finally:
            tl.tensor.__bool__ = truth
            vars(self._builder).clear()
            vars(self._builder).update(overrides)
            self.is_active = False

    def _explore(
        self, builtin: Callable[..., Any], args: Any, kwargs: Any, decisions: list[bool]
    ) -> Trace:
        if len(decisions) > _MOST_BRANCHES:
            raise Untraceable
        run = self._run = _Run(decisions)
        try:
            result = builtin(
                *run.without_values(args, "args"), **run.without_values(kwargs, "kwargs")
            )
        except _Undecided as test:
            paths = [self._explore(builtin, args, kwargs, [*decisions, d]) for d in (True, False)]
            return Trace(run.steps, Branch(run.named(test.args[0]), *paths))
        if run.changed_an_operand() or not (result is None or type(result) is tl.tensor):
            raise Untraceable
        return Trace(run.steps, Return(run.named(result)))
