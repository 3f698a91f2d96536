"""Seeded random mechanisms: pfaff's start, accelerations, reactions and motion beside Simbody's."""

from collections.abc import Iterable, Iterator
from typing import get_args

import numpy as np
from scipy.spatial.transform import Rotation

import pfaff
from crosscheck.constrained import loops, rolling
from crosscheck.constrained.builder import Builder
from crosscheck.constrained.description import Description
from crosscheck.constrained.model_text import Style, explicit_motions, rotation_text, write_model
from crosscheck.constrained.peer import QUATERNION, Instant, program, start_and_end
from crosscheck.tally import BACKENDS, SCRATCH, Tally, require
from harness.workers import Array

FAMILIES = loops.FAMILIES | rolling.FAMILIES

DURATION = 0.25
TOLERANCE = 1e-12  # of a step, on both sides
MOTION_AGREEMENT = 1e-8  # some hundred such steps, in a motion that magnifies their errors

# The rows of these mechanisms are dependent to rounding or else far from it, so any threshold between would do.
DEPENDENT = 1e-9


def start_lines(start: Instant, driven: Iterable[int], word: str) -> Iterator[str]:
    left_out = {f"q{i}" for i in driven}
    for name, value in start.positions.items():
        if name.endswith(".R.w"):
            quaternion = [start.positions[name.removesuffix(".R.w") + part] for part in QUATERNION]
            turn = Rotation.from_quat(quaternion, scalar_first=True).as_matrix()
            yield f"{word} {name.removesuffix('.w')} = {rotation_text(turn)}"
        elif ".R." not in name and name not in left_out:
            yield f"{word} {name} = {value!r}"
    for label, value in zip(start.labels, start.speeds.tolist(), strict=True):
        if label not in left_out:
            speed = label if ".R." in label else f"{label}'"
            yield f"{word} {speed} = {value!r}"


def rank_of(rows: Array) -> int:
    return int(np.linalg.matrix_rank(rows, DEPENDENT)) if len(rows) else 0


def order_of(names: pfaff.Names, instant: Instant) -> list[int]:
    return [instant.labels.index(name.removesuffix("'")) for name in names.speeds]


def compare_state(tally: Tally, what: str, now: pfaff.Workspace, instant: Instant, bound: float) -> None:
    """A quaternion and its negative are one attitude."""
    ours = dict(zip(now.names.coordinates, now.coordinates, strict=True))
    for name in [name.removesuffix(".R.w") for name in ours if name.endswith(".R.w")]:
        if sum(ours[name + part] * instant.positions[name + part] for part in QUATERNION) < 0:
            ours |= {name + part: -ours[name + part] for part in QUATERNION}
    theirs = [*(instant.positions[name] for name in ours), *instant.speeds[order_of(now.names, instant)]]
    tally.compare(what, [*ours.values(), *now.speeds], theirs, bound, size=1)


def compare_forces(tally: Tally, now: pfaff.Workspace, instant: Instant) -> None:
    order = order_of(now.names, instant)
    now.t = instant.t
    now.coordinates = [instant.positions[name] for name in now.names.coordinates]
    now.speeds = instant.speeds[order]
    terms, forces = now.terms(), instant.forces[:, order]
    size = float(np.abs(instant.M @ instant.accelerations).max())
    tally.compare("mass matrix", terms.M, instant.M[np.ix_(order, order)])
    tally.compare("accelerations", now.accelerations, instant.accelerations[order], size=1)
    tally.compare("reactions", now.reactions, forces.sum(axis=0), size=size)

    # The two sides write different rows, so multipliers are compared by the forces that they stand for.
    ours = np.zeros_like(forces)
    owners = np.array([int(name.split(".")[1].removeprefix("c")) for name in now.names.multipliers], dtype=int)
    np.add.at(ours, owners, now.multipliers[:, None] * terms.A)
    if rank_of(instant.G) == len(instant.G):
        tally.compare("each constraint's force", ours, forces, size=size)
    else:
        tally.compare("sum of redundant forces", ours.sum(axis=0), forces.sum(axis=0), size=size)


def compare_system(tally: Tally, description: Description, name: str, style: Style, word: str) -> None:
    start, end = start_and_end(description, DURATION, SCRATCH / f"{name}.txt")
    path = SCRATCH / f"{name}.pf"
    write_model(description, style, list(start_lines(start, explicit_motions(description, style), word)), path)
    tally.counts["of all, those whose rows Simbody finds redundant"] += rank_of(start.G) < len(start.G)
    for backend in BACKENDS:
        now = pfaff.load(path, backend=backend).start()
        freedom, expected = now.check().dof, len(start.labels) - rank_of(start.G)
        require(freedom == expected, f"pfaff finds {freedom} degrees of freedom, and Simbody {expected}")
        compare_state(tally, "initial state", now, start, 1e-9)
        compare_forces(tally, now, start)
        now.advance(DURATION, tol=TOLERANCE)
        compare_state(tally, f"state after {DURATION} s", now, end, MOTION_AGREEMENT)
        compare_forces(tally, now, end)


def check_systems(tally: Tally, seeds: Iterable[int]) -> None:
    program()  # so that a failure to compile it ends the check
    tally.counts.update(dict.fromkeys(["systems", *FAMILIES], 0))
    for seed in seeds:
        family = list(FAMILIES)[seed % len(FAMILIES)]
        build = Builder(np.random.default_rng(seed))
        FAMILIES[family](build)
        build.add_loads()
        has_ball_joint = any(body.joint == "ball" for body in build.description.bodies.values())
        style = get_args(Style)[build.random.integers(2 if has_ball_joint else 3)]  # a URDF has no such joint
        tally.counts.update(["systems", family, f"of all, those written as {style}"])
        with tally.case(f"system-{seed}.pf, of the {family}"):
            compare_system(tally, build.description, f"system-{seed}", style, "init" if build.chance(0.5) else "guess")
