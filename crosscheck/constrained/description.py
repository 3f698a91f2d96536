"""A mechanism as geometry and numbers, with no equation in it. Each side makes its own equations from this."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from scipy.spatial.transform import Rotation

from harness.workers import Array

GROUND = 0

Joint = Literal["weld", "pin", "slider", "ball", "free"]  # a pin turns about z, and a slider moves along x
SPEED_COUNTS: dict[Joint, int] = {"weld": 0, "pin": 1, "slider": 1, "ball": 3, "free": 6}

# What each constraint's numbers mean. Points and directions are in the frame of their body, a or b.
ConstraintKind = Literal[
    "ball",  # a point of a, a point of b
    "weld",  # a frame of a, a frame of b
    "rod",  # a point of a, a point of b, their distance
    "plane",  # a normal and a height on a, a point of b
    "line",  # a direction and a point of a, a point of b
    "angle",  # a direction of a, a direction of b, the angle between them
    "skate",  # a point and a direction of b, along which that point does not move over a
    "sphere_on_plane",  # a frame of a, whose z = 0 is the plane; b's centre, its radius; 1 if it rolls, 0 if it slides
    "sphere_on_sphere",  # a's centre and radius, b's centre and radius; 1 if it rolls, 0 if it slides
    "disc",  # a frame of a, whose z = 0 is the plane; b's centre, axis and radius; 1 if joints hold it up
    # The rest are on the coordinates of the joints of a and b.
    "gear",  # r, c:  qa = r qb + c
    "belt",  # r:  ua = r ub
    "cone",  # r, c:  ua^2 + r ub^2 = c
    "speed",  # c:  ub = c
    "acceleration",  # c:  ub' = c
    "shake",  # A, w, p:  qb = A sin(w t + p)
]


def frame(origin: Array | None = None, rotation: Rotation | None = None) -> Array:
    """A homogeneous matrix."""
    matrix = np.eye(4)
    matrix[:3, 3] = 0 if origin is None else origin
    matrix[:3, :3] = np.eye(3) if rotation is None else rotation.as_matrix()
    return matrix


@dataclass
class Body:
    """Its frame is its parent's, moved by `mount` and then by its joint."""

    parent: int
    joint: Joint
    mount: Array
    positions: Array  # a quaternion, w first, before any translation
    speeds: Array  # wished for: the peer moves them onto the constraints
    efforts: Array  # on a pin or a slider
    mass: float
    center: Array
    inertia: Array  # about the centre


@dataclass
class Constraint:
    kind: ConstraintKind
    a: int
    b: int
    numbers: tuple[Array | float, ...]


@dataclass
class Spring:
    a: int
    b: int
    on_a: Array
    on_b: Array
    stiffness: float
    length: float


@dataclass
class Push:
    """A force at a point of the body, and a torque. Both are constant in world axes."""

    body: int
    point: Array
    force: Array
    torque: Array


@dataclass
class Description:
    gravity: Array
    bodies: dict[int, Body] = field(default_factory=dict)  # numbered from 1, parents first
    constraints: list[Constraint] = field(default_factory=list)
    springs: list[Spring] = field(default_factory=list)
    pushes: list[Push] = field(default_factory=list)
