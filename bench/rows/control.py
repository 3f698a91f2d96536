"""What exact tracking adds to an evaluation: a satellite with and without its formation controller."""

from collections.abc import Iterator

import numpy as np
import sympy

from harness import models, programs
from harness.results import Line, costs, require_agreement
from harness.timing import race
from harness.workers import STATES, Array, Evaluator, named, primed

COORDINATES = ["r", "f", "X", "Y", "Z"]


def expected_accelerations(states: Array) -> tuple[Array, Array]:
    """Free, by Newton's law; and controlled, by the least change of the follower's that meets the requirements."""
    mu, tilt, rho, w = 398600.4418, np.radians(50), 50, 0.01
    q, u = sympy.Matrix(sympy.symbols("q:5")), sympy.Matrix(sympy.symbols("u:5"))
    r, f, follower = q[0], q[1], q[2:, :]
    free = sympy.Matrix(
        [r * u[1] ** 2 - mu / r**2, -2 * u[0] * u[1] / r, *(-mu * follower / follower.dot(follower) ** 1.5)]
    )
    hill = (sympy.rot_ccw_axis1(tilt) * sympy.rot_ccw_axis3(f)).T * follower - sympy.Matrix([r, 0, 0])
    error = sympy.Matrix([hill[1] ** 2 + hill[2] ** 2 - rho**2, 2 * hill[0] - hill[2]])
    rows = error.jacobian(q)
    defect = -(rows * u).jacobian(q) * u - 2 * w * rows * u - w**2 * error - rows * free
    terms = sympy.lambdify([[*q, *u]], [free, rows[:, 2:], defect], cse=True)

    uncontrolled, controlled = [], []
    for newton, thrust_rows, missing in map(terms, states):
        uncontrolled.append(newton.ravel())
        controlled.append(newton.ravel() + np.append([0, 0], np.linalg.pinv(thrust_rows) @ missing))
    return np.array(uncontrolled), np.array(controlled)


def formation() -> Iterator[Line]:
    model = programs.MODELS / "formation.pf"
    free_model = programs.SCRATCH / "formation_free.pf"
    lines = model.read_text().splitlines(keepends=True)
    free_model.write_text("".join(line for line in lines if not line.startswith(("track", "actuate"))))

    names = COORDINATES + primed(COORDINATES)
    start = models.answer_of(models.command("eval", model))["values"]
    scatter = np.array([5, 1e-3, 5, 5, 5, 1e-2, 1e-6, 1e-2, 1e-2, 1e-2])
    states = [start[name] for name in names] + scatter * np.random.default_rng(1).uniform(-1, 1, (STATES, len(names)))

    free, controlled = Evaluator(named(names, states), free_model), Evaluator(named(names, states), "--control", model)
    for ours, expected in zip((free, controlled), expected_accelerations(states), strict=True):
        require_agreement("the closed form", ours.accelerations(primed(primed(COORDINATES))), expected)
    times = race({"free": free.timer(), "controlled": controlled.timer()})
    yield costs("formation: accelerations and control", times["controlled"], ("without control", times["free"]), 3)


ROWS = {"formation": formation}
