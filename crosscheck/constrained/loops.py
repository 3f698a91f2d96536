"""Families of closed loops. Most of those that lie in a plane or on a sphere have redundant rows."""

import numpy as np
from scipy.spatial.transform import Rotation

from crosscheck.constrained.builder import ORIGIN, Builder, X, Y, Z, unit
from crosscheck.constrained.description import GROUND, Joint
from harness.workers import Array


def polygon(build: Builder, corners: int) -> list[Array]:
    """Roughly regular, in the upright plane y = 0, so that no three corners are near a line."""
    angles = (np.arange(corners) + build.random.uniform(-0.2, 0.2, corners)) * 2 * np.pi / corners
    return [build.between(0.8, 1.2) * (np.cos(angle) * X + np.sin(angle) * Z) for angle in angles + build.between(0, 7)]


def pin_in_plane(build: Builder, a: int, b: int, at: Array) -> None:
    """With two rows, or with three, five or six of which only two count."""
    choice = build.random.integers(4)
    if choice == 0:
        build.plane(a, b, at, X)
        build.plane(a, b, at, Z)
    elif choice == 1:
        build.line(a, b, at, Y)
    elif choice == 2:
        build.ball(a, b, at)
    else:
        build.hinge(a, b, at, Y)


def planar_linkage(build: Builder) -> None:
    """A loop of four to seven joints, one of which may slide, and up to three dyads that each close another."""
    base = build.support()
    *corners, last = polygon(build, int(build.random.integers(4, 8)))
    links = [base]
    sliding = build.random.integers(2 * len(corners))
    for i, corner in enumerate(corners):
        joint: Joint = "slider" if i == sliding else "pin"
        links.append(build.body(links[-1], joint, corner, unit(corner) if i == sliding else Y))
    pin_in_plane(build, base, links[-1], last)
    if len(corners) > 4 and build.chance(0.5):
        build.drive(links[1])
    for _ in range(build.random.integers(4)):
        one, other = build.random.choice(links, 2, replace=False).tolist()
        start, knee, end = polygon(build, 3)
        links.append(build.body(one, "pin", start, Y))
        if build.chance(0.3):
            build.rod(other, links[-1], end, knee)  # as a link without mass
        else:
            links.append(build.body(links[-1], "pin", knee, Y))
            pin_in_plane(build, other, links[-1], end)


def parallel_cranks(build: Builder) -> None:
    """Three to five equal cranks under one coupler: it moves only because they are equal."""
    base, lean = build.support(), build.between(-0.4, 0.4)
    crank = build.between(1, 1.5) * (np.sin(lean) * X - np.cos(lean) * Z)
    pivots = [i * X + build.between(-0.2, 0.2) * Z for i in range(build.random.integers(3, 6))]
    coupler = build.body(build.body(base, "pin", pivots[0], Y), "pin", pivots[0] + crank, Y)
    for pivot in pivots[1:]:
        if build.chance(0.4):
            build.rod(base, coupler, pivot, pivot + crank)
        else:
            pin_in_plane(build, coupler, build.body(base, "pin", pivot, Y), pivot + crank)


def spherical_linkage(build: Builder) -> None:
    """Four or five hinges whose axes meet in a point."""
    link = base = build.support()
    *axes, last = (unit(corner + Y) for corner in polygon(build, int(build.random.integers(4, 6))))
    for axis in axes:
        link = build.body(link, "pin", axis, axis)
    (build.hinge if build.chance(0.5) else lambda a, b, at, _: build.ball(a, b, at))(base, link, last, last)


def bennett_linkage(build: Builder) -> None:
    """A skew quadrilateral with equal opposite sides, hinged along the normal at each corner (Bennett, 1903)."""
    flat = polygon(build, 4)
    first, second = flat[0] + build.between(0.2, 0.5) * Y, flat[1] - build.between(0.2, 0.5) * Y
    half_turn = Rotation.from_rotvec(np.pi * Y)
    corners = [first, second, half_turn.apply(first), half_turn.apply(second)]
    axes = [unit(np.cross(corners[i - 1] - corners[i], corners[(i + 1) % 4] - corners[i])) for i in range(4)]
    link = base = build.support()
    for corner, axis in zip(corners[:3], axes[:3], strict=True):
        link = build.body(link, "pin", corner, axis)
    build.hinge(base, link, corners[3], axes[3])


def sarrus_linkage(build: Builder) -> None:
    """Two or three folding legs in different upright planes, which leave their platform only a lift."""
    base, platform = build.support(), None
    for leg in range(build.random.integers(2, 4)):
        out = Rotation.from_rotvec((2.1 * leg + build.between(-0.3, 0.3)) * Z).apply(X)
        axis, top = np.cross(Z, out), 0.5 * out + 1.5 * Z
        knee = build.between(1.3, 1.7) * out + build.between(0.6, 0.9) * Z
        upper = build.body(build.body(base, "pin", 0.5 * out, axis), "pin", knee, axis)
        if platform is None:
            platform = build.body(upper, "pin", top, axis)
        else:
            build.hinge(platform, upper, top, axis)


def spatial_loops(build: Builder) -> None:
    """A chain of any joints, closed once or twice by any constraint that leaves it free to move."""
    links, place = [build.support()], ORIGIN
    joints: list[Joint] = ["pin", "pin", "pin", "slider", "ball", "ball", "weld"]
    for _ in range(build.random.integers(1, 3)):
        other = link = links[build.random.integers(len(links))]
        kind, freedom = build.random.integers(7), 0
        while freedom < (3, 6, 1, 1, 2, 1, 5)[kind] + 3:
            joint, place = joints[build.random.integers(len(joints))], build.place(link) + build.direction()
            links.append(link := build.body(link, joint, place))
            freedom += {"ball": 2, "weld": 0}.get(joint, 1)
        end, direction = place + build.direction(), build.direction()
        if kind == 0:
            build.ball(other, link, end)
        elif kind == 1:
            build.weld(other, link, end)
        elif kind == 2:
            build.rod(other, link, end + 1.5 * direction, end)
        elif kind == 3:
            build.plane(other, link, end, direction)
        elif kind == 4:
            build.line(other, link, end, direction)
        elif kind == 5:
            build.angle(other, link, direction, build.direction(across=direction) + 0.5 * direction)
        else:
            build.hinge(other, link, end, direction)


def hanging_platform(build: Builder) -> None:
    """A free body on rods and on legs that telescope, as in Stewart's platform."""
    base, platform = build.support(), build.body(GROUND, "free", ORIGIN)
    for corner in polygon(build, int(build.random.integers(3, 6))):
        low = corner[[0, 2, 1]]
        high = 1.5 * low + 2 * Z + build.point(0.5)
        if build.chance(0.6):
            build.rod(base, platform, high, low)
        else:
            leg = build.body(build.body(base, "ball", high), "slider", (high + low) / 2, low - high)
            build.ball(platform, leg, low)


def free_bodies(build: Builder) -> None:
    """A ring in which every body has all six coordinates, and every joint is a constraint."""
    link = base = build.support()
    *corners, last = (corner + build.point(0.3) for corner in polygon(build, int(build.random.integers(4, 6))))
    for i, corner in enumerate(corners):
        previous, link = link, build.body(GROUND, "free", corner + build.point(0.3))
        if i % 2 == 0:
            build.hinge(previous, link, corner, build.direction())
        else:
            build.ball(previous, link, corner)
    build.ball(base, link, last)


def geared_arm(build: Builder) -> None:
    """Joints tied by gears, by belts, or by a relation that is nonlinear in their speeds, as in Appell's example."""
    links = [GROUND]
    for _ in range(build.random.integers(4, 8)):
        parent = links[-1] if build.chance(0.7) else GROUND
        links.append(build.body(parent, "pin" if build.chance(0.7) else "slider", build.point()))
    order = build.random.permutation(links[1:]).tolist()
    for a, b in zip(order[::2], order[1::2], strict=False):
        one, other = build.description.bodies[a], build.description.bodies[b]
        ratio, choice = build.between(0.3, 3), build.random.integers(3)
        if choice == 0:
            build.constrain("gear", a, b, -ratio, one.positions[0] + ratio * other.positions[0])
            if build.chance(0.5):
                build.constrain("belt", a, b, -ratio)  # the same again, on the speeds
        elif choice == 1:
            build.constrain("belt", a, b, ratio)
        else:
            one.speeds += 2 * np.sign(one.speeds)  # near rest, the direction of motion would turn without bound
            build.constrain("cone", a, b, ratio, one.speeds[0] ** 2 + ratio * other.speeds[0] ** 2)


FAMILIES = {
    "planar linkages": planar_linkage,
    "parallel cranks": parallel_cranks,
    "spherical linkages": spherical_linkage,
    "Bennett linkages": bennett_linkage,
    "Sarrus linkages": sarrus_linkage,
    "spatial loops": spatial_loops,
    "hanging platforms": hanging_platform,
    "rings of free bodies": free_bodies,
    "geared arms": geared_arm,
}
