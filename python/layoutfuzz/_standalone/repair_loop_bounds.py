"""The one repair of Triton's interpreter that most kernels need."""

from typing import Any

from triton.runtime import interpreter


# Exported scripts carry the rest of this file.
def repair_loop_bounds() -> None:
    patch_tensor = interpreter._patch_lang_tensor

    def patch_with_index(tensor: Any, *scope: Any) -> None:
        patch_tensor(tensor, *scope)  # It counts on NumPy to convert a one-element array.
        put = scope[0].set_attr if scope else setattr
        put(tensor, "__index__", lambda self: int(self.handle.data.item()))

    interpreter._patch_lang_tensor = patch_with_index
