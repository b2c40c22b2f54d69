"""Converts each accepted form of a program to a path, or to a name and bytes."""

import os
import re
from typing import Any, Protocol, TypeAlias


class MlirModule(Protocol):
    """A module or an operation of MLIR's Python bindings."""

    @property
    def operation(self) -> Any: ...


Source: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | MlirModule

# Distinguishes MLIR text from a path: it has a line break, or starts with a module or a function.
_TEXT_PATTERN = re.compile(r'\n|\A\s*(module\s*(\{|@|attributes\s)|func\.func\s|"builtin\.module")')


def normalize_source(source: Source) -> str | tuple[str, bytes]:
    if isinstance(source, str) and _TEXT_PATTERN.search(source):
        return "<text>", source.encode()
    if isinstance(source, str | os.PathLike):
        return os.fsdecode(source)
    if isinstance(source, bytes | bytearray | memoryview):
        return "<bytes>", bytes(source)
    if hasattr(source, "operation"):
        return "<module>", source.operation.get_asm(binary=True)
    raise TypeError(f"source must be a path, bytes, MLIR text or an MLIR module, but has type {type(source).__name__}")
