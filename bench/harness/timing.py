"""Timing that survives a busy machine: the sides take turns, and each keeps its best batch."""

import math
import time
from collections.abc import Callable, Mapping

from harness.programs import Command, output_of

Timer = Callable[[], float]  # runs one batch, and gives the seconds for one piece of work

BATCH_SECONDS = 0.001  # long against the clock, short against a time slice
TURN_SECONDS = 0.02  # a quick side runs several batches a turn, so that some find its caches warm
RACE_SECONDS = 2.0
FEWEST_ROUNDS = 3


def batched(time_runs: Callable[[int], float], pieces: int = 1) -> Timer:
    """`time_runs(n)` gives the seconds for n runs, each of which does `pieces` pieces of work."""
    runs = 1

    def timer() -> float:
        nonlocal runs
        while (seconds := time_runs(runs)) < BATCH_SECONDS:
            runs *= 2
        return seconds / runs / pieces

    return timer


def whole_process(command: Command) -> Timer:
    def timer() -> float:
        start = time.perf_counter()
        output_of(command)
        return time.perf_counter() - start

    return timer


def race(timers: Mapping[str, Timer], fewest_rounds: int = FEWEST_ROUNDS) -> dict[str, float]:
    """The best time of each side."""
    best = dict.fromkeys(timers, math.inf)
    end = time.perf_counter() + RACE_SECONDS
    rounds = 0
    while rounds < fewest_rounds or time.perf_counter() < end:
        for name, timer in timers.items():
            turn_end = time.perf_counter() + TURN_SECONDS
            best[name] = min(best[name], timer())
            while time.perf_counter() < turn_end:
                best[name] = min(best[name], timer())
        rounds += 1
    return best


def fastest(times: Mapping[str, float], *prefixes: str) -> tuple[str, float]:
    """The quickest of the sides whose names begin with one of the prefixes."""
    return min(((name, times[name]) for name in times if name.startswith(prefixes)), key=lambda side: side[1])
