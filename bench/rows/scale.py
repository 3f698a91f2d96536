"""Chains of 1,000 links against chains of 100: the cost must grow in proportion."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from harness import models, programs, robots
from harness.arithmetic import operations, share_of_peak
from harness.results import Line, costs, figure, require_agreement
from harness.timing import Timer, race
from harness.workers import Evaluator, Worker, named, primed

SHORT, LONG = 100, 1000
MOST_BYTES = 300e6
CHAIN_STATES = 8  # the kernel alone fills the caches

Chain = Callable[[int], tuple[Path, Evaluator]]  # a model of so many links, and its evaluator, loaded and checked


def urdf_chain(links: int) -> tuple[Path, Evaluator]:
    axes = ("1 0 0", "0 1 0", "0 0 1")
    parts = [
        f'<link name="link{k}"><inertial><origin xyz="0.01 0.02 0.05"/><mass value="1"/>'
        '<inertia ixx="0.01" iyy="0.012" izz="0.014" ixy="0.001" ixz="0.002" iyz="0.003"/></inertial></link>\n'
        f'<joint name="joint{k}" type="revolute"><parent link="link{k - 1}"/><child link="link{k}"/>'
        f'<origin xyz="0.02 0.03 0.1"/><axis xyz="{axes[k % 3]}"/><limit effort="1" velocity="1"/></joint>\n'
        for k in range(1, links + 1)
    ]
    path = programs.SCRATCH / f"chain{links}.urdf"
    path.write_text(f'<robot name="chain">\n<link name="link0"/>\n{"".join(parts)}</robot>\n')
    robot = robots.with_random_states(path, "fixed", CHAIN_STATES)
    ours = Evaluator(robot.states, path)
    robots.pinocchio_side(robot, ours)
    return path, ours


def rod_chain(links: int) -> tuple[Path, Evaluator]:
    random = np.random.default_rng(1)
    rods = random.normal([0, 0, -2], 1, (CHAIN_STATES, links, 3))
    rods *= 0.1 / np.linalg.norm(rods, axis=2, keepdims=True)
    rod_rates = np.cross(random.uniform(-1, 1, rods.shape), rods)

    # Rod k keeps its length: d . (a[k] - a[k - 1]) = -d' . d'. With equal masses, a = g + A+ (b - A g).
    gravity = np.tile([0, 0, -9.81], links)
    difference = np.eye(links) - np.eye(links, k=-1)
    expected = []
    for d, rate in zip(rods, rod_rates, strict=True):
        rows = (difference[:, :, None] * d[:, None, :]).reshape(links, -1)
        expected.append(gravity + rows.T @ np.linalg.solve(rows @ rows.T, -(rate**2).sum(axis=1) - rows @ gravity))

    path = models.resized("rods", links)
    coordinates = [f"{axis}[{k + 1}]" for k in range(links) for axis in "xyz"]
    states = np.hstack([np.cumsum(each, axis=1).reshape(CHAIN_STATES, -1) for each in (rods, rod_rates)])
    ours = Evaluator(named(coordinates + primed(coordinates), states), path)
    require_agreement("the closed form", ours.accelerations(primed(primed(coordinates))), expected)
    return path, ours


def megabytes(size: float) -> str:
    return f"{figure(size / 1e6)} MB"


def growth(name: str, chain: Chain) -> Iterator[Line]:
    count, taken, peak = {}, {}, {}
    timers: dict[str, Timer] = {}
    for links in (SHORT, LONG):
        path, evaluator = chain(links)
        builder = Worker(programs.ours("ready"), path)
        before, peak[links] = builder.answer()[0]
        count[links], taken[links] = operations(path), peak[links] - before
        timers |= {f"build {links}": builder.timer(), f"evaluate {links}": evaluator.timer()}
    times = race(timers)

    work, base = f"{name}, {LONG:,} links", f"{SHORT} links"
    yield costs(f"{work}: operations", count[LONG], (base, count[SHORT]), 12, figure)
    yield costs(f"{work}: memory taken", taken[LONG], (base, taken[SHORT]), 12, megabytes)
    yield Line(
        f"{work}: peak memory", megabytes(peak[LONG]), target=f"< {megabytes(MOST_BYTES)}", met=peak[LONG] < MOST_BYTES
    )
    for job in ("build", "evaluate"):
        yield costs(f"{work}: time to {job}", times[f"{job} {LONG}"], (base, times[f"{job} {SHORT}"]), 25)
    for links in (SHORT, LONG):
        yield share_of_peak(f"{name}, {links:,} links", count[links], times[f"evaluate {links}"])


ROWS = {"chain": partial(growth, "URDF chain", urdf_chain), "rods": partial(growth, "rods", rod_chain)}
