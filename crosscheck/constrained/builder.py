"""Builds a description in its starting pose, from places in the world, so that every constraint holds there."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from crosscheck.constrained.description import (
    GROUND,
    SPEED_COUNTS,
    Body,
    Constraint,
    ConstraintKind,
    Description,
    Joint,
    Push,
    Spring,
    frame,
)
from harness.workers import Array

X, Y, Z = np.eye(3)
ORIGIN = np.zeros(3)

DUST = 1e-14  # what changes of frame leave of a zero


def unit(vector: Array) -> Array:
    return vector / float(np.linalg.norm(vector))


def without_dust(values: Array) -> Array:
    """A wheel whose centre is written 1e-17 off its hinge is a cam. Rigid and held down, it cannot turn."""
    return np.where(np.abs(values) < DUST, 0, values)


class Builder:
    """Families draw in a space of their own, with z up and sizes near 1. That space lies anyhow in the world."""

    def __init__(self, random: np.random.Generator) -> None:
        self.random = random
        tilt = frame(random.normal(size=3), Rotation.random(rng=random)) if self.chance(0.4) else frame()
        slope = random.normal(0, 1, 3) if self.chance(0.5) else ORIGIN
        self.description = Description(tilt[:3, :3] @ (slope - 9.81 * Z))
        self._poses = {GROUND: np.linalg.inv(tilt)}
        self._mass = 10 ** random.uniform(-2, 3)
        self._decades = random.choice([0.5, 1, 2])

    def chance(self, probability: float) -> bool:
        return bool(self.random.random() < probability)

    def between(self, low: float, high: float) -> float:
        return float(self.random.uniform(low, high))

    def point(self, spread: float = 1) -> Array:
        return self.random.uniform(-spread, spread, 3)

    def direction(self, across: Array | None = None) -> Array:
        drawn = self.random.normal(size=3)
        return unit(drawn if across is None else np.cross(drawn, across))

    def frame_along(self, origin: Array, axis: Array, column: int = 2) -> Array:
        """Its other two axes point anywhere."""
        second = self.direction(across=axis)
        pose = frame(origin)
        pose[:3, :3] = np.roll(np.column_stack([unit(axis), second, np.cross(unit(axis), second)]), column, axis=1)
        return pose

    def place(self, body: int) -> Array:
        place: Array = self._poses[body][:3, 3].astype(float)
        return place

    def frame_on(self, body: int, pose: Array) -> Array:
        return without_dust(np.linalg.inv(self._poses[body]) @ pose)

    def point_on(self, body: int, point: Array) -> Array:
        return self.frame_on(body, frame(point))[:3, 3]

    def direction_on(self, body: int, direction: Array) -> Array:
        return without_dust(self._poses[body][:3, :3].T @ unit(direction))

    def _joint_motion(self, joint: Joint) -> tuple[Array, Array]:
        """Random positions, and the frame that they lead to."""
        value, turn, shift = self.between(-3, 3), Rotation.random(rng=self.random), self.point()
        quaternion = turn.as_quat(scalar_first=True)
        return {
            "weld": (np.zeros(0), frame()),
            "pin": (np.array([value]), frame(None, Rotation.from_rotvec(value * Z))),
            "slider": (np.array([value / 3]), frame(value / 3 * X)),
            "ball": (quaternion, frame(None, turn)),
            "free": (np.concatenate([quaternion, shift]), frame(shift, turn)),
        }[joint]

    def body(self, parent: int, joint: Joint, at: Array, axis: Array | None = None, *, massless: bool = False) -> int:
        """On a joint at `at`, about or along `axis`. Its mass is off its centre, and its inertia has no symmetry."""
        random = self.random
        pose = self.frame_along(at, self.direction() if axis is None else axis, 0 if joint == "slider" else 2)
        positions, motion = self._joint_motion(joint)
        mass = 0 if massless else self._mass * 10 ** -random.uniform(0, self._decades)
        spread, axes = mass * random.uniform(0.1, 0.5, 3) ** 2, Rotation.random(rng=random).as_matrix()
        inertia = axes @ np.diag(spread.sum() - spread) @ axes.T
        count = SPEED_COUNTS[joint]
        index = len(self._poses)
        self.description.bodies[index] = Body(
            parent,
            joint,
            self.frame_on(parent, pose) @ np.linalg.inv(motion),
            positions,
            random.uniform(-2, 2, count),
            random.normal(0, mass, count if count == 1 else 0),
            mass,
            self.point(0.2),
            (inertia + inertia.T) / 2,
        )
        self._poses[index] = pose
        return index

    def in_plane(self, parent: int, at: Array) -> int:
        """A body that is free in a level plane."""
        along = self.direction(across=Z)
        carriage = self.body(parent, "slider", at, along, massless=True)
        return self.body(self.body(carriage, "slider", at, np.cross(Z, along), massless=True), "pin", at, Z)

    def constrain(self, kind: ConstraintKind, a: int, b: int, *numbers: ArrayLike) -> None:
        values = tuple(np.asarray(n, dtype=float) if np.ndim(n) else float(np.asarray(n)) for n in numbers)
        self.description.constraints.append(Constraint(kind, a, b, values))

    def ball(self, a: int, b: int, at: Array) -> None:
        self.constrain("ball", a, b, self.point_on(a, at), self.point_on(b, at))

    def weld(self, a: int, b: int, at: Array) -> None:
        pose = self.frame_along(at, self.direction())
        self.constrain("weld", a, b, self.frame_on(a, pose), self.frame_on(b, pose))

    def rod(self, a: int, b: int, on_a: Array, on_b: Array) -> None:
        self.constrain("rod", a, b, self.point_on(a, on_a), self.point_on(b, on_b), np.linalg.norm(on_a - on_b))

    def plane(self, a: int, b: int, at: Array, normal: Array) -> None:
        normal = self.direction_on(a, normal)
        self.constrain("plane", a, b, normal, normal @ self.point_on(a, at), self.point_on(b, at))

    def line(self, a: int, b: int, at: Array, along: Array) -> None:
        self.constrain("line", a, b, self.direction_on(a, along), self.point_on(a, at), self.point_on(b, at))

    def angle(self, a: int, b: int, of_a: Array, of_b: Array) -> None:
        between = np.arccos(unit(of_a) @ unit(of_b))
        self.constrain("angle", a, b, self.direction_on(a, of_a), self.direction_on(b, of_b), between)

    def hinge(self, a: int, b: int, at: Array, axis: Array) -> None:
        """Five rows, or six of rank five."""
        self.ball(a, b, at)
        if self.chance(0.3):
            self.ball(a, b, at + 0.5 * axis)
        else:
            across = self.direction(across=axis)
            self.angle(a, b, axis, across)
            self.angle(a, b, axis, np.cross(axis, across))

    def skate(self, a: int, b: int, at: Array, across: Array) -> None:
        self.constrain("skate", a, b, self.point_on(b, at), self.direction_on(b, across))

    def sphere_on_plane(self, a: int, b: int, center: Array, radius: float, up: Array, *, rolls: bool = True) -> None:
        plane = self.frame_on(a, self.frame_along(center - radius * up + self.direction(across=up), up))
        self.constrain("sphere_on_plane", a, b, plane, self.point_on(b, center), radius, rolls)

    def sphere_on_sphere(self, a: int, b: int, of_a: Array, of_b: Array, radius: float, *, rolls: bool = True) -> None:
        """`radius` is b's, and a's is the rest of the way between the centres."""
        rest = np.linalg.norm(of_a - of_b) - radius
        self.constrain("sphere_on_sphere", a, b, self.point_on(a, of_a), rest, self.point_on(b, of_b), radius, rolls)

    def disc(self, a: int, b: int, center: Array, axis: Array, *, is_held_up: bool = False) -> None:
        """It reaches down to the plane z = 0."""
        radius = center[2] / np.linalg.norm(np.cross(unit(axis), Z))
        plane = self.frame_on(a, self.frame_along(ORIGIN, Z))
        self.constrain("disc", a, b, plane, self.point_on(b, center), self.direction_on(b, axis), radius, is_held_up)

    def drive(self, body: int) -> None:
        """Prescribes the motion of a pin or a slider."""
        start, choice = float(self.description.bodies[body].positions[0]), self.random.random()
        if choice < 0.5:
            amplitude = abs(start) + self.between(0.05, 0.2)
            self.constrain("shake", GROUND, body, amplitude, self.between(1, 3), np.arcsin(start / amplitude))
        else:
            self.constrain("speed" if choice < 0.8 else "acceleration", GROUND, body, self.between(-2, 2))

    def support(self) -> int:
        """What the rest stands on: the ground, or a level platform that turns or slides, freely or driven."""
        if self.chance(0.6):
            return GROUND
        joint: Joint = "pin" if self.chance(0.6) else "slider"
        platform = self.body(GROUND, joint, self.point() * [1, 1, 0], Z if joint == "pin" else self.direction(across=Z))
        if self.chance(0.7):
            self.drive(platform)
        return platform

    def add_loads(self) -> None:
        random, bodies = self.random, self.description.bodies
        heavy = [index for index, body in bodies.items() if body.mass > 0]
        for b in random.choice(heavy, random.integers(3)).tolist():
            a = int(random.choice([other for other in [GROUND, *heavy] if other != b]))
            mass = min(bodies[end].mass for end in (a, b) if end != GROUND)
            ends = self.point_on(a, self.place(b) + 1.5 * self.direction()), self.point(0.3)
            self.description.springs.append(Spring(a, b, *ends, mass * self.between(1, 10), self.between(1, 2)))
        for b in random.choice(heavy, random.integers(3)).tolist():
            self.description.pushes.append(Push(b, self.point(0.3), *random.normal(0, bodies[b].mass, (2, 3))))
