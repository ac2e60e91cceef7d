"""Apart from the interpreter's repairs, so that catching it needs no Triton."""


# Exported scripts carry the rest of this file.
class InterpreterLimitError(Exception):
    """Triton's interpreter would not run this launch as a GPU does."""
