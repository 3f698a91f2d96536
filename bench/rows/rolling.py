"""One acceleration under rolling constraints, against Simbody."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from harness import models, programs
from harness.arithmetic import operations, share_of_peak
from harness.results import Line, faster, require_agreement
from harness.timing import race
from harness.workers import STATES, Evaluator, Worker, named, primed


def compare(name: str, model: Path, ours: Worker, simbody: Worker, target: float) -> Iterator[Line]:
    times = race({"pfaff": ours.timer(), "Simbody": simbody.timer()})
    yield faster(f"{name}: one acceleration", times["pfaff"], ("Simbody", times["Simbody"]), target)
    yield share_of_peak(name, operations(model), times["pfaff"])


def ball() -> Iterator[Line]:
    radius = 0.1
    random = np.random.default_rng(1)
    attitude = Rotation.random(STATES, random)
    quaternion = attitude.as_quat(scalar_first=True)
    center = np.column_stack([random.uniform(-1, 1, (STATES, 2)), np.full(STATES, radius)])
    spin = random.uniform(-10, 10, (STATES, 3))  # in world axes
    velocity = np.cross(spin, [0, 0, radius])

    simbody = Worker(programs.simbody(), "evaluate", "ball")
    simbody.load(np.hstack([quaternion, center, spin, velocity]))
    theirs = simbody.answer()

    model = programs.MODELS / "ball.pf"
    speeds = ["x'", "y'", "R.wx", "R.wy", "R.wz"]
    states = np.hstack([center[:, :2], quaternion, velocity[:, :2], attitude.apply(spin, inverse=True)])
    ours = Evaluator(named(["x", "y", "R.w", "R.x", "R.y", "R.z", *speeds], states), model)
    expected = np.hstack([theirs[:, 3:5], attitude.apply(theirs[:, :3], inverse=True)])
    require_agreement("Simbody", ours.accelerations(primed(speeds)), expected)
    yield from compare("rolling ball", model, ours, simbody, 100)


def trailers(count: int, target: float) -> Iterator[Line]:
    hitch = 1.5
    random = np.random.default_rng(1)
    place = random.uniform(-10, 10, (STATES, 2))
    bends = np.hstack([random.uniform(-np.pi, np.pi, (STATES, 1)), random.uniform(-0.5, 0.5, (STATES, count))])
    headings = np.cumsum(bends, axis=1)
    # A trailer turns at -v sin(bend) / hitch, and moves on at v cos(bend), where v is the speed of the axle ahead.
    axle_speeds = np.cumprod(np.hstack([random.uniform(1, 3, (STATES, 1)), np.cos(bends[:, 1:-1])]), axis=1)
    turning = np.hstack([random.uniform(-1, 1, (STATES, 1)), -axle_speeds * np.sin(bends[:, 1:]) / hitch])
    velocity = axle_speeds[:, :1] * np.hstack([np.cos(headings[:, :1]), np.sin(headings[:, :1])])

    simbody = Worker(programs.simbody(), "evaluate", str(count))
    simbody.load(np.hstack([bends[:, :1], place, bends[:, 1:], turning[:, :1], velocity, np.diff(turning)]))
    theirs = simbody.answer()

    model = models.resized("trailers", count)
    coordinates = ["x", "y", *(f"heading[{k + 1}]" for k in range(count + 1))]
    ours = Evaluator(named(coordinates + primed(coordinates), np.hstack([place, headings, velocity, turning])), model)
    expected = np.hstack([theirs[:, 1:3], np.cumsum(np.delete(theirs, [1, 2], axis=1), axis=1)])
    require_agreement("Simbody", ours.accelerations(primed(primed(coordinates))), expected)
    yield from compare(f"{count} trailers", model, ours, simbody, target)


ROWS = {"ball": ball, "trailers5": partial(trailers, 5, 100), "trailers50": partial(trailers, 50, 30)}
