"""A Triton driver for a GPU that is not there: kernels compile, and launches are listed."""

from types import SimpleNamespace

import triton
from triton.backends.compiler import GPUTarget

launched = []  # The signature of each launch's kernel.


def _launcher(source, metadata):
    return lambda *_: launched.append(dict(source.signature))


triton.runtime.driver.set_active(
    SimpleNamespace(
        get_current_device=lambda: 0,
        get_current_stream=lambda device: 0,
        get_current_target=lambda: GPUTarget("cuda", 90, 32),
        get_benchmarker=lambda: None,
        launcher_cls=_launcher,
        utils=SimpleNamespace(
            load_binary=lambda *_: (1, 1, 0, 0, 1024),
            get_device_properties=lambda device: {"max_shared_mem": 1 << 17},
        ),
    )
)
