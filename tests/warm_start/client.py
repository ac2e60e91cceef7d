"""Stands in for Python as $LAYOUTFUZZ_PYTHON: client.py SOCKET [Python's arguments].

It hands its arguments, variables, descriptors and process group to server.py, and ends as the
server's fork does. Where the server refuses, it becomes a real Python.
"""

import json
import os
import socket
import sys

DESCRIPTORS = [0, 1, 2, 3]  # The last is the program's control socket.


def main():
    address, *arguments = sys.argv[1:]
    if arguments[:2] == ["-u", "-m"]:
        request = {
            "arguments": arguments[2:],
            "variables": dict(os.environ),
            "folder": os.getcwd(),
            "group": os.getpgrp(),
            "session": os.getsid(0),
        }
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as server:
            server.connect(address)
            socket.send_fds(server, [json.dumps(request).encode()], DESCRIPTORS)
            if server.recv(16) == b"accepted":
                os.close(DESCRIPTORS[-1])  # The program must see it close when the fork dies.
                status = int(server.recv(16))
                if status < 0:
                    os.kill(os.getpid(), -status)
                sys.exit(status)
    os.execv(sys.executable, [sys.executable, *arguments])


main()
