"""The processes that do each side's work; worker.h has their end of the talk."""

import subprocess
import weakref
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness.programs import ours
from harness.timing import Timer, batched

Array = NDArray[np.float64]
Columns = Mapping[str, Array]  # a table of states or answers, by pfaff's names

STATES = 64  # in a table: too many for the branch predictor to learn, few enough to stay in the cache


class Worker:
    """Its process ends when it is dropped."""

    def __init__(self, *command: str | Path) -> None:
        self._name = Path(command[0]).name
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True)
        self._rows = 1
        weakref.finalize(self, _end, self._process)

    def _ask(self, request: str) -> list[str]:
        assert self._process.stdin and self._process.stdout
        try:
            print(request, file=self._process.stdin, flush=True)
            reply: str = self._process.stdout.readline()
        except BrokenPipeError:
            reply = ""
        if not reply.endswith("\n"):
            reason = self._process.communicate()[1].strip()
            raise RuntimeError(f"{self._name} ended with status {self._process.returncode}: {reason}")
        return reply.split("\t")[:-1]

    def names(self) -> list[str]:
        return self._ask("names")

    def load(self, table: ArrayLike) -> None:
        """Each row is one piece of work."""
        rows = np.atleast_2d(np.asarray(table, dtype=float))
        self._rows = len(rows)
        self._ask(f"load {rows.size} {' '.join(map(repr, rows.ravel().tolist()))}")

    def answer(self) -> Array:
        """A row for each that was loaded."""
        return np.array(self._ask("answer"), dtype=float).reshape(self._rows, -1)

    def timer(self, *, wall_clock: bool = False) -> Timer:
        """Processor time leaves out other programs' turns on the core. Work on several threads needs the wall clock."""
        return batched(lambda runs: float(self._ask(f"time {runs}")[1 if wall_clock else 0]), self._rows)


def _end(process: subprocess.Popen[str]) -> None:
    process.kill()
    process.wait()


class Evaluator(Worker):
    """ours/evaluate.c or ours/batch.c, with its columns by name."""

    def __init__(self, states: Columns, *arguments: str | Path, program: str = "evaluate") -> None:
        super().__init__(ours(program), *arguments)
        names = self.names()
        arrow = names.index("->")
        self._answer_names = names[arrow + 1 :]
        self.load(table(states, names[:arrow]))

    def accelerations(self, names: list[str]) -> Array:
        return table(named(self._answer_names, self.answer()), names)


def table(columns: Columns, names: list[str]) -> Array:
    return np.column_stack([columns[name] for name in names])


def named(names: list[str], rows: Array) -> dict[str, Array]:
    return dict(zip(names, rows.T, strict=True))


def primed(names: list[str]) -> list[str]:
    return [f"{name}'" for name in names]
