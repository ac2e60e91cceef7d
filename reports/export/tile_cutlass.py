"""How a tile finding's script calls CUTLASS. It follows the package's _cutlass_source.py."""

import os
from pathlib import Path

from layoutfuzz._cutlass_source import PRELUDE, compiler_command, refusals_in, statement_for

IS_UMMA = True

# The script starts here.


def cutlass_encoder(*tile):
    import subprocess
    import tempfile

    statement = statement_for("umma" if IS_UMMA else "gmma", tile)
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
