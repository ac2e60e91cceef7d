"""Calls CUTLASS for one tile, without the batches and the cache of the `cutlass` target."""

import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from layoutfuzz._standalone.cutlass_source import (
    PRELUDE,
    compiler_command,
    refusals_in,
    statement_for,
)


# Exported scripts carry the rest of this file.
def cutlass_encoder(encoder: str, *tile: Any) -> int:
    statement = statement_for(encoder, tile)
    print(statement)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "prelude.h").write_text(PRELUDE)
        Path(folder, "tiles.cpp").write_text(f'#include "prelude.h"\nint main() {{ {statement} }}')
        command, plain = [*compiler_command(), "tiles.cpp"], {**os.environ, "LC_ALL": "C"}
        done = subprocess.run(command, cwd=folder, env=plain, capture_output=True, text=True)
        for refusal in refusals_in(done.stderr).values():
            raise ValueError(refusal)
        if done.returncode != 0:
            raise SystemExit(f"CUTLASS itself does not compile:\n{done.stderr}")
        return int(subprocess.check_output([Path(folder, "a.out")]))
