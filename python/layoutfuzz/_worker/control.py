"""Messages between the supervisor and its Python processes: a length, and then JSON."""

from __future__ import annotations

import json
import socket
import struct
from typing import Any

CONTROL_SOCKET = 3  # The descriptor that such a process starts with.

_LENGTH = struct.Struct("=I")


def send(descriptor: int, message: dict[str, Any]) -> None:
    text = json.dumps(message).encode()
    with open(descriptor, "wb", closefd=False) as stream:
        stream.write(_LENGTH.pack(len(text)) + text)


def receive(control: socket.socket) -> tuple[dict[str, Any], int] | None:
    """A message and the descriptor that comes with it. None once the supervisor has gone."""
    header, descriptors, _, _ = socket.recv_fds(control, _LENGTH.size, 1)
    if not header:
        return None
    return json.loads(control.recv(_LENGTH.unpack(header)[0], socket.MSG_WAITALL)), descriptors[0]
