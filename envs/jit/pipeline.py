"""Numba's compiler, without the work that kernels do not need.

Numba optimises every function and makes machine code of it, and then does both again in each of its
callers, and in theirs. Here that happens once, in the kernel that Python calls.
"""

import gc
from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class OuterCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        """The collector would go through the compiler's many objects again and again."""
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if was_enabled:
                gc.enable()


class InnerCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Unfinished(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class _Unfinished(JITCodeLibrary):  # type: ignore[misc]
    """LLVM's code of a function, to be linked into its callers."""

    _codegen: Any

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        # Numba goes on to write into the function's memory, and it has none.
        self._codegen = SimpleNamespace(_engine=self._codegen._engine, set_env=lambda *_: None)
