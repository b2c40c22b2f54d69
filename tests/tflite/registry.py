"""The list of cases."""

from collections.abc import Callable
from dataclasses import dataclass

from builder import Builder

Build = Callable[[Builder, str], None]
ALL_TYPES = "f32 i8 u8 i16"


@dataclass
class Case:
    """A function that adds operators for a variant, which is usually an element type."""

    build: Build
    variants: list[str]
    tolerances: dict[str, int]  # the largest difference of integer results, by variant
    uses_optimized_kernels: bool


CASES: dict[str, Case] = {}


def register_case(variants: str, uses_optimized_kernels: bool = False, **tolerances: int) -> Callable[[Build], Build]:
    """Registers a function named build_NAME. The variants "f32" and "i8" must also be strictly valid TOSA."""

    def register(build: Build) -> Build:
        CASES[build.__name__.removeprefix("build_")] = Case(build, variants.split(), tolerances, uses_optimized_kernels)
        return build

    return register
