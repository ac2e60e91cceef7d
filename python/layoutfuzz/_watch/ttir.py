"""Makes a compiled Triton kernel log its accesses, by adding to the text of its IR.

The log is a last argument of 64-bit words. The first counts those that are taken. Each record then
has its probe's number plus one, its program, and an address for each lane; masked lanes stay zero.
"""

from __future__ import annotations

import math
import re
from typing import NamedTuple

LOG_WORDS = 1 << 22
HEADER_WORDS = 2

_ACCESS = re.compile(
    r"\s*(?:%\S+ = )?tt\.(?P<operation>load|store|atomic_rmw|atomic_cas) (?P<operands>[^:]*)"
    r": \(?(?P<type>(?:tensor<(?P<shape>(?:\d+x)+))?!tt\.ptr<\w+>>?).*loc\((?P<place>#\w+)\)$"
)
_MASK_POSITIONS = {"load": 1, "store": 2, "atomic_rmw": 2, "atomic_cas": 3}
_PROLOGUE = """\
%lf_x = tt.get_program_id x : i32
%lf_y = tt.get_program_id y : i32
%lf_z = tt.get_program_id z : i32
%lf_ny = tt.get_num_programs y : i32
%lf_nz = tt.get_num_programs z : i32
%lf_a = arith.muli %lf_x, %lf_ny : i32
%lf_b = arith.addi %lf_a, %lf_y : i32
%lf_c = arith.muli %lf_b, %lf_nz : i32
%lf_d = arith.addi %lf_c, %lf_z : i32
%lf_program = arith.extsi %lf_d : i32 to i64
%lf_one = arith.constant 1 : i64
%lf_true = arith.constant true"""
_HEADER = """\
{v}words = arith.constant {words} : i64
{v}last = arith.constant {last} : i64
{v}number = arith.constant {number} : i64
{v}taken = tt.atomic_rmw add, relaxed, gpu, %lf_log, {v}words, %lf_true \
: (!tt.ptr<i64>, i64, i1) -> i64
{v}fits = arith.cmpi slt, {v}taken, {v}last : i64
{v}before = tt.addptr %lf_log, {v}taken : !tt.ptr<i64>, i64
{v}first = tt.addptr {v}before, %lf_one : !tt.ptr<i64>, i64
{v}second = tt.addptr {v}first, %lf_one : !tt.ptr<i64>, i64
{v}rest = tt.addptr {v}second, %lf_one : !tt.ptr<i64>, i64
tt.store {v}first, {v}number, {v}fits : !tt.ptr<i64>
tt.store {v}second, %lf_program, {v}fits : !tt.ptr<i64>"""
_SCALAR = """\
{v}address = tt.ptr_to_int {pointer} : {type} -> i64
{v}mask = arith.andi {v}fits, {mask} : i1
tt.store {v}rest, {v}address, {v}mask : !tt.ptr<i64>"""
_BLOCK = """\
{v}address = tt.ptr_to_int {pointer} : {type} -> tensor<{shape}i64>
{v}range = tt.make_range {{end = {width} : i32, start = 0 : i32}} : tensor<{width}xi32>
{v}lanes = tt.reshape {v}range : tensor<{width}xi32> -> tensor<{shape}i32>
{v}base = tt.splat {v}rest : !tt.ptr<i64> -> tensor<{shape}!tt.ptr<i64>>
{v}slots = tt.addptr {v}base, {v}lanes : tensor<{shape}!tt.ptr<i64>>, tensor<{shape}i32>
{v}all = tt.splat {v}fits : i1 -> tensor<{shape}i1>
{v}mask = arith.andi {v}all, {mask} : tensor<{shape}i1>
tt.store {v}slots, {v}address, {v}mask : tensor<{shape}!tt.ptr<i64>>"""


class Probe(NamedTuple):
    """One access of the kernel."""

    file: str
    line: int
    is_store: bool
    width: int


def source_line(ttir: str, place: str) -> tuple[str, int]:
    """A location names a line, or leads to one through a name or the callee of a call."""
    while True:
        definition = re.search(rf"^{place} = loc\((.*)\)$", ttir, re.MULTILINE)
        text = definition[1] if definition else ""
        if line := re.match(r'"(.*)":(\d+):', text):
            return line[1], int(line[2])
        if not (inner := re.search(r"#\w+", text)):
            return "", 0
        place = inner[0]


def _logging_of(access: re.Match[str], number: int, width: int) -> str:
    operands = re.findall(r"%[\w.$#-]+", access["operands"])
    prefix = f"%lf_{number}_"
    unmasked = f"{prefix}all" if access["shape"] else "%lf_true"
    return f"{_HEADER}\n{_BLOCK if access['shape'] else _SCALAR}".format(
        v=prefix,
        number=number + 1,
        words=HEADER_WORDS + width,
        last=LOG_WORDS - HEADER_WORDS - width,
        width=width,
        pointer=operands[0],
        mask=[*operands, *[unmasked] * 3][_MASK_POSITIONS[access["operation"]]],
        type=access["type"],
        shape=access["shape"],
    )


def instrument(ttir: str) -> tuple[str, list[Probe]]:
    """The new text, and its probes. A function that was not inlined is left alone."""
    lines: list[str] = []
    probes: list[Probe] = []
    is_in_kernel = False
    for line in ttir.splitlines():
        if line.lstrip().startswith("tt.func"):
            if is_in_kernel := line.lstrip().startswith("tt.func public"):
                head, _, tail = line.rpartition(") attributes")
                comma = "" if head.endswith("(") else ", "
                line = f"{head}{comma}%lf_log: !tt.ptr<i64>) attributes{tail}\n{_PROLOGUE}"
        elif is_in_kernel and (access := _ACCESS.match(line)):
            width = math.prod(map(int, re.findall(r"\d+", access["shape"] or "")))
            lines.append(_logging_of(access, len(probes), width))
            is_store = access["operation"] != "load"
            probes.append(Probe(*source_line(ttir, access["place"]), is_store, width))
        lines.append(line)
    return "\n".join(lines), probes
