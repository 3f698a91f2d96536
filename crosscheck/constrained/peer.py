"""Simbody's answers for a description, in pfaff's names and speeds."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.linalg import block_diag
from scipy.spatial.transform import Rotation

from crosscheck.constrained.description import Description
from crosscheck.urdf_elements import spaced
from harness import programs
from harness.workers import Array

SPIN, QUATERNION, PLACE = [".R.wx", ".R.wy", ".R.wz"], [".R.w", ".R.x", ".R.y", ".R.z"], [".x", ".y", ".z"]
POSITIONS = {"weld": [], "pin": [""], "slider": [""], "ball": QUATERNION, "free": QUATERNION + PLACE}
SPEEDS = {"weld": [], "pin": [""], "slider": [""], "ball": SPIN, "free": SPIN + PLACE}


@dataclass(frozen=True)
class Instant:
    """Vectors and matrices follow `labels`."""

    t: float
    positions: dict[str, float]
    labels: list[str]
    speeds: Array
    accelerations: Array
    M: Array
    G: Array  # the constraints' rows
    forces: Array  # the generalised force of each constraint


@cache
def program() -> Path:
    sources = [str(Path(__file__).with_name(name)) for name in ("simbody_peer.cpp", "simbody_disc.hpp")]
    return programs.compiled_peer(sources, ["-O1", "-lSimTKsimbody", "-lSimTKmath", "-lSimTKcommon"])


def described(description: Description) -> Iterator[str]:
    """The lines that simbody_peer.cpp reads."""

    def line(words: str, *numbers: Array | float) -> str:
        return " ".join([words, *map(spaced, numbers)])

    yield line("gravity", description.gravity)
    for i, body in description.bodies.items():
        inertia = body.inertia.diagonal(), body.inertia[np.triu_indices(3, 1)]
        state = len(body.positions), body.positions, len(body.speeds), body.speeds
        yield line(f"body {body.joint} {body.parent}", body.mount, body.mass, body.center, *inertia, *state)
        yield from (line(f"effort {i}", effort) for effort in body.efforts)
    for spring in description.springs:
        yield line("spring", spring.a, spring.on_a, spring.b, spring.on_b, spring.stiffness, spring.length)
    for push in description.pushes:
        yield line("push", push.body, push.point, push.force, push.torque)
    for constraint in description.constraints:
        yield line(f"constraint {constraint.kind}", constraint.a, constraint.b, *constraint.numbers)


def instant(description: Description, t: float, lines: list[str]) -> Instant:
    """Simbody's angular speeds are in the parent's axes: w = R u. Since R' u = 0, also w' = R u'."""
    q, u, rates, M, G, forces = (np.array(line.split(), dtype=float) for line in lines)
    bodies = description.bodies.items()
    names = [f"q{i}{part}" for i, body in bodies for part in POSITIONS[body.joint]]
    positions = dict(zip(names, q.tolist(), strict=True))
    blocks = []
    for i, body in bodies:
        blocks.append(np.eye(len(body.speeds)))
        if body.joint in ("ball", "free"):
            quaternion = [positions[f"q{i}{part}"] for part in QUATERNION]
            blocks[-1][:3, :3] = Rotation.from_quat(quaternion, scalar_first=True).as_matrix()
    T, n = block_diag(*blocks), len(u)
    labels = [f"q{i}{part}" for i, body in bodies for part in SPEEDS[body.joint]]
    M, G, forces = (matrix.reshape(-1, n) @ T for matrix in (M, G, forces))
    return Instant(t, positions, labels, u @ T, rates @ T, T.T @ M, G, forces)


def start_and_end(description: Description, duration: float, path: Path) -> tuple[Instant, Instant]:
    path.write_text("\n".join([*described(description), ""]))
    lines = programs.output_of([program(), path, repr(duration)]).splitlines()
    return instant(description, 0, lines[:6]), instant(description, duration, lines[6:])
