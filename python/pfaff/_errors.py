"""The exceptions."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pfaff._arrays import Array


class Error(Exception):
    """`message` is ready to print. `file`, `line` and `column` place a fault in a file, and are otherwise None."""

    def __init__(
        self, message: str, file: str | None = None, line: int | None = None, column: int | None = None
    ) -> None:
        super().__init__(message)
        self.message = message
        self.file = file
        self.line = line
        self.column = column

    def __str__(self) -> str:
        return self.message


class InputError(Error, ValueError):
    """A bad model, file or argument, or one past a limit."""


class UnknownNameError(InputError, KeyError):
    """A name that the model or the result does not have."""


class NoAnswerError(Error, ArithmeticError):
    """The mechanics has no answer. When a run failed, `columns` has its rows so far, as `Motion.columns` would."""

    columns: "dict[str, Array] | None" = None


class WriteError(Error, OSError):
    """A file could not be written."""


_BY_STATUS: dict[int, type[Error]] = {1: NoAnswerError, 2: InputError, 4: WriteError}


def from_library(status: int, message: bytes, file: bytes, line: int, column: int) -> Error:
    """For the extension, which passes the members of a pf_error."""
    kind = _BY_STATUS.get(status, Error)
    text = message.decode(errors="replace").removeprefix("error: ")
    return kind(text, os.fsdecode(file), line, column or None) if line > 0 else kind(text)
