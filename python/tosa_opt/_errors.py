"""The exceptions of the package."""


class Error(Exception):
    """The base class of the package's exceptions."""

    __module__ = "tosa_opt"


class ProgramError(Error, ValueError):
    """The program is invalid, or cannot run with these options or input shapes."""

    __module__ = "tosa_opt"


class InputError(Error, TypeError, ValueError):
    """An input or a kernel's result is missing or unknown, or has the wrong type or shape."""

    __module__ = "tosa_opt"


class UnpredictableError(Error, ArithmeticError):
    """The specification defines no result for an op's data, such as a division by zero."""

    __module__ = "tosa_opt"
