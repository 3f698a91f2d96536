"""Families of bodies that roll or skate. Each may stand on a turntable or a shaking floor."""

import numpy as np
from scipy.spatial.transform import Rotation

from crosscheck.constrained.builder import ORIGIN, Builder, X, Y, Z, unit
from crosscheck.constrained.description import GROUND
from harness.workers import Array


def add_rider(build: Builder, body: int) -> None:
    """Perhaps a pendulum, a rotor or a sliding weight."""
    if build.chance(0.5):
        rider = build.body(body, "pin" if build.chance(0.7) else "slider", build.place(body) + build.point(0.2))
        if build.chance(0.3):
            build.drive(rider)


def ball_on_plane(build: Builder) -> None:
    """An unbalanced ball. It may also slide along a wall, or carry a plate that it rolls under."""
    floor, radius = build.support(), build.between(0.3, 1)
    center = build.point() * [1, 1, 0] + radius * Z
    ball = build.body(floor if build.chance(0.5) else GROUND, "free", center + build.point(0.1))
    build.sphere_on_plane(floor, ball, center, radius, Z)
    if build.chance(0.3):
        build.sphere_on_plane(GROUND, ball, center, radius, build.direction(across=Z), rolls=False)
    elif build.chance(0.3):
        build.sphere_on_plane(build.in_plane(GROUND, center + radius * Z), ball, center, radius, -Z)
    add_rider(build, ball)


def ball_on_sphere(build: Builder) -> None:
    """One or two balls, each on the one before. The first sphere is fixed, spins, or itself rolls on the floor."""
    floor, radius, choice = build.support(), build.between(0.7, 1.5), build.random.integers(3)
    below, center = floor, radius * Z
    if choice > 0:
        below = build.body(floor, "ball" if choice == 1 else "free", center)
    if choice == 2:
        build.sphere_on_plane(floor, below, center, radius, Z)
    for level in range(build.random.integers(1, 3)):
        own = build.between(0.3, 0.8)
        above = center + (radius + own) * unit(Z + build.point(0.5))
        ball = build.body(GROUND, "free", above + build.point(0.1))
        build.sphere_on_sphere(below, ball, center, above, own, rolls=level == 0 or build.chance(0.5))
        below, center, radius = ball, above, own


def rolling_disc(build: Builder) -> None:
    """A free body with three rows, or five angles and distances that keep it on the floor, and leave one row zero."""
    floor, radius, lean = build.support(), build.between(0.8, 1.5), build.between(-0.3, 0.3)
    tilt = Rotation.from_rotvec(lean * X)
    center, axis = tilt.apply(radius * Z), tilt.apply(Y)
    is_free = build.chance(0.5)
    if is_free:
        disc = build.body(GROUND, "free", center + build.point(0.1))
    else:
        disc = build.body(
            build.body(build.in_plane(floor, ORIGIN), "pin", ORIGIN, X, massless=True), "pin", center, axis
        )
    build.disc(floor, disc, center, axis, is_held_up=not is_free)
    add_rider(build, disc)


def add_wheel(
    build: Builder, floor: int, carrier: int, center: Array, axis: Array, *, is_held_up: bool = False
) -> None:
    build.disc(floor, build.body(carrier, "pin", center, axis), center, axis, is_held_up=is_held_up)


def bicycle(build: Builder) -> None:
    """Two discs, a frame and a raked fork, with no symmetry."""
    floor, rear, front = build.support(), build.between(0.6, 1) * Z, 2.5 * X + build.between(0.6, 1) * Z
    body = build.body(GROUND, "free", rear + X + 0.5 * Z)
    fork = build.body(body, "pin", front - build.between(0, 0.2) * X, Z - build.between(0.1, 0.5) * X)
    add_wheel(build, floor, body, rear, unit(Y + build.point(0.1)))
    add_wheel(build, floor, fork, front, unit(Y + build.point(0.2)))


def sleigh(build: Builder) -> None:
    """Chaplygin's sleigh, or a chain of up to four with a skate on each, as in a roller racer."""
    floor = build.support()
    link = build.in_plane(floor, ORIGIN)  # Simbody's NoSlip1D is right only where the floor is the bodies' ancestor
    for i in range(build.random.integers(1, 5)):
        if i > 0:
            link = build.body(link, "pin", 2 * i * X + build.point(0.2), Z)
        build.skate(floor, link, (2 * i + 1) * X + build.point(0.2), (Y + build.point(0.4)) * [1, 1, 0])
    add_rider(build, link)


def cart_with_trailers(build: Builder) -> None:
    """Each axle has two wheels that roll, which both forbid it to skid. The cart may have a caster."""
    floor = build.support()
    cart = car = build.in_plane(floor if build.chance(0.5) else GROUND, 0.5 * Z)
    place, ahead = ORIGIN, X
    for trailer in range(build.random.integers(1, 5)):
        if trailer > 0:
            hitch = place - build.random.choice([0, 0.5]) * ahead
            ahead = Rotation.from_rotvec(build.between(-0.6, 0.6) * Z).apply(ahead)
            car, place = build.body(car, "pin", hitch + 0.5 * Z, Z), hitch - build.between(1, 2) * ahead
        axle, height = np.cross(Z, ahead), build.between(0.3, 0.6) * Z
        for side in (-0.6, 0.6):
            add_wheel(build, floor, car, place + side * axle + height, axle, is_held_up=True)
    if build.chance(0.5):
        trail = build.direction(across=Z)
        fork, center = build.body(cart, "pin", 2 * X, Z), 2 * X + 0.5 * trail + 0.3 * Z
        add_wheel(build, floor, fork, center, np.cross(Z, trail), is_held_up=True)


def wheelset(build: Builder) -> None:
    """Two wheels of different sizes on one free axle. Fixed to it, they roll as a cone does."""
    floor = build.support()
    axis = unit(Y + build.between(-0.3, 0.3) * Z)
    axle = build.body(GROUND, "free", Z)
    for center in (Z - 0.7 * axis, Z + 0.7 * axis):
        if build.chance(0.6):
            add_wheel(build, floor, axle, center, axis)
        else:
            build.disc(floor, axle, center, axis)


FAMILIES = {
    "balls on planes": ball_on_plane,
    "balls on spheres": ball_on_sphere,
    "rolling discs": rolling_disc,
    "bicycles": bicycle,
    "sleighs": sleigh,
    "carts with trailers": cart_with_trailers,
    "wheelsets": wheelset,
}
