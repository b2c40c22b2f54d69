"""Adapts a Python function to the calling convention of user kernels."""

import inspect
from collections.abc import Callable
from typing import Any


class Kernel:
    """Passes `function` the attributes that it declares, and returns its results as a tuple."""

    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        if not callable(function):
            raise TypeError(f"the kernel {name!r} must be callable, but has type {type(function).__name__}")
        self.function = function
        try:
            self.keywords = {"domain", "attributes"} & inspect.signature(function).parameters.keys()
        except ValueError:  # Some built-in functions have no signature.
            self.keywords = set()

    def __call__(self, operands: list[Any], domain: str, attributes: bytes) -> tuple[Any, ...]:
        values = {"domain": domain, "attributes": attributes}
        results = self.function(*operands, **{name: values[name] for name in self.keywords})
        if results is None:
            return ()
        return tuple(results) if isinstance(results, tuple | list) else (results,)
