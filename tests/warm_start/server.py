"""Imports PyTorch once, and forks for each client.py: server.py LISTENING_DESCRIPTOR.

That import is most of what a short command costs. The fork runs the module that the program asked
for from its first line, so all else happens as after a cold start. The server ends with its stdin.
"""

import gc
import importlib
import json
import os
import runpy
import select
import signal
import socket
import sys

# Variables that Python, the dynamic loader or PyTorch read as they start.
READ_AT_START = (
    "PYTHON",
    "LD_",
    "OMP_",
    "MKL_",
    "OPENBLAS_",
    "CUDA_",
    "TORCH_",
    "PYTORCH_",
    "ATEN_",
)
# PyTorch imports the second, and with it SymPy, for the first backward pass of every worker.
PRELOADED = ("torch", "torch.fx.experimental.symbolic_shapes")


def read_at_start(variables):
    return {k: v for k, v in variables.items() if k.startswith(READ_AT_START) and k != "PYTHONPATH"}


def may_follow_torch(module, *arguments):
    """A user's imports, and a device's start, must precede PyTorch."""
    if module == "layoutfuzz._worker.scripts":
        return arguments == ("torch",)
    settings = json.loads(arguments[-1])
    return settings["device"] == "cpu" and not settings["imports"]


def can_serve(request, own_variables):
    return (
        may_follow_torch(*request["arguments"])
        and read_at_start(request["variables"]) == read_at_start(own_variables)
        and request["session"] == os.getsid(0)  # Or the fork could not join the client's group.
    )


def fork_for_clients(listener, own_variables):
    """Returns only in a fork, with its client's connection, request and descriptors."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        client, _ = listener.accept()
        if os.fork() == 0:
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            listener.close()
            text, descriptors, _, _ = socket.recv_fds(client, 1 << 20, 4)
            request = json.loads(text)
            if not can_serve(request, own_variables):
                os._exit(0)
            client.send(b"accepted")
            return client, request, descriptors
        client.close()
    os._exit(0)


def take_the_place_of(client, request, descriptors):
    """Forks again, and leaves one process behind to tell the client how the other ends."""
    if child := os.fork():
        try:
            for descriptor in descriptors:
                os.close(descriptor)
            client.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        finally:
            os._exit(0)
    client.close()
    os.setpgid(0, request["group"])  # The program kills that group to be rid of its workers.
    for number, descriptor in enumerate(descriptors):
        if number != descriptor:
            os.dup2(descriptor, number)
            os.close(descriptor)
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["variables"])
    added = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    sys.path[:] = dict.fromkeys([os.getcwd(), *map(os.path.abspath, added), *sys.path[1:]])
    sys.argv[:] = request["arguments"]


def main():
    own_variables = dict(os.environ)
    listener = socket.socket(fileno=int(sys.argv[1]))
    # The worker sets these before it imports PyTorch, which reads them only once.
    os.environ.update(TORCH_SHOW_CPP_STACKTRACES="1", TORCH_DISABLE_ADDR2LINE="1")
    for module in PRELOADED:
        importlib.import_module(module)
    gc.freeze()  # Collecting would touch, and so copy, every page in every fork.
    take_the_place_of(*fork_for_clients(listener, own_variables))
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)


main()
