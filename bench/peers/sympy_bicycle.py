"""The bicycle of models/bicycle.pf by SymPy's KanesMethod and lambdify. It prints a JSON list.

sympy_bicycle.py accelerations Q1 .. Q6 U1 .. U6    in the order of NAMES
sympy_bicycle.py eigenvalues SPEED                  of upright, straight running, each as [re, im]

It is written for SymPy's speed: each frame is one plain turn from the last, the rear wheel's rolling is built in, and
the equations are linearised by complex steps on the compiled functions, not by KanesMethod.linearize.
"""

import json
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import sympy
from numpy.typing import NDArray
from sympy.physics import mechanics

NAMES = ("lean", "steer", "rear", "yaw", "pitch", "front")  # the speeds of the first three are independent
WHEELBASE, TRAIL, TILT, REAR_RADIUS, FRONT_RADIUS = 1.02, 0.08, np.pi / 10, 0.3, 0.35
TO_STEER_AXES = np.array([[np.cos(TILT), 0, -np.sin(TILT)], [0, 1, 0], [np.sin(TILT), 0, np.cos(TILT)]])

Array = NDArray[Any]
Terms = Callable[[Array, Array], tuple[Array, Array]]  # M and F from q and u; the last three rows are the constraints


class Parameters:
    """Makes a symbol of each number, as a model's parameters stay symbols in pfaff."""

    def __init__(self) -> None:
        self.values: dict[Any, float] = {}

    def scalar(self, value: float) -> Any:
        symbol = sympy.Symbol(f"p{len(self.values)}")
        self.values[symbol] = value
        return symbol

    def vector(self, frame: Any, x: float, z: float) -> Any:
        """Given in the upright bicycle's axes, for a frame whose z is the steer axis."""
        along, _, down = TO_STEER_AXES @ [x, 0, z]
        return self.scalar(along) * frame.x + self.scalar(down) * frame.z

    def inertia(self, frame: Any, xx: float, yy: float, zz: float, xz: float) -> Any:
        turned = TO_STEER_AXES @ [[xx, 0, xz], [0, yy, 0], [xz, 0, zz]] @ TO_STEER_AXES.T
        return mechanics.inertia(frame, *map(self.scalar, turned.diagonal()), izx=self.scalar(turned[0, 2]))

    def wheel_inertia(self, frame: Any, across: float, axial: float) -> Any:
        diameter = self.scalar(across)
        return mechanics.inertia(frame, diameter, self.scalar(axial), diameter)


def kanes_equations(q: list[Any], u: list[Any], p: Parameters) -> Any:
    ground = mechanics.ReferenceFrame("N")

    def turned(parent: Any, axis: Any, name: str) -> Any:
        frame, index = mechanics.ReferenceFrame(name), NAMES.index(name)
        frame.orient_axis(parent, axis, q[index])
        frame.set_ang_vel(parent, u[index] * axis)
        return frame

    def fixed_in(frame: Any, known: Any, offset: Any) -> Any:
        point = known.locatenew("P", offset)
        point.v2pt_theory(known, ground, frame)
        point.a2pt_theory(known, ground, frame)
        return point

    def body(center: Any, frame: Any, mass: float, inertia: Any) -> Any:
        return mechanics.RigidBody("body", center, frame, p.scalar(mass), (inertia, center))

    heading = turned(ground, ground.z, "yaw")
    plane = turned(heading, heading.x, "lean")
    frame = turned(plane, plane.y, "pitch")  # its angle includes the tilt
    fork = turned(frame, frame.z, "steer")
    rear, front = turned(frame, frame.y, "rear"), turned(fork, fork.y, "front")

    rear_hub = mechanics.Point("hub")
    rear_hub.set_vel(ground, rear.ang_vel_in(ground).cross(-p.scalar(REAR_RADIUS) * plane.z))
    pivot = fixed_in(frame, rear_hub, p.vector(frame, WHEELBASE + TRAIL, REAR_RADIUS))
    front_hub = fixed_in(fork, pivot, p.vector(fork, -TRAIL, -FRONT_RADIUS))
    spoke = p.scalar(FRONT_RADIUS) * fork.y.cross(heading.z).cross(fork.y).normalize()
    slip = front_hub.vel(ground) + front.ang_vel_in(ground).cross(spoke)

    frame_center = fixed_in(frame, rear_hub, p.vector(frame, 0.3, -0.9 + REAR_RADIUS))
    fork_center = fixed_in(fork, pivot, p.vector(fork, 0.9 - WHEELBASE - TRAIL, -0.7))
    bodies = [
        body(rear_hub, rear, 2, p.wheel_inertia(frame, 0.0603, 0.12)),
        body(frame_center, frame, 85, p.inertia(frame, 9.2, 11, 2.8, 2.4)),
        body(fork_center, fork, 4, p.inertia(fork, 0.05892, 0.06, 0.00708, -0.00756)),
        body(front_hub, front, 3, p.wheel_inertia(fork, 0.1405, 0.28)),
    ]
    kane = mechanics.KanesMethod(
        ground,
        q_ind=q,
        u_ind=u[:3],
        u_dependent=u[3:],
        kd_eqs=[angle.diff() - speed for angle, speed in zip(q, u, strict=True)],
        velocity_constraints=[slip.dot(axis) for axis in heading],
        constraint_solver="CRAMER",  # LU divides by a pivot that is zero when the bicycle is upright
    )
    gravity = p.scalar(9.81) * heading.z
    kane.kanes_equations(bodies, [(each.masscenter, each.mass * gravity) for each in bodies])
    return kane


def derive() -> Terms:
    q, u = mechanics.dynamicsymbols("q:6"), mechanics.dynamicsymbols("u:6")
    parameters = Parameters()
    kane = kanes_equations(q, u, parameters)
    arguments = [q, u, list(parameters.values)]
    results = (kane.mass_matrix, kane.forcing)
    # The last two options spare it walks over the unshared expressions.
    compiled = sympy.lambdify(arguments, results, "numpy", cse=True, use_imps=False, docstring_limit=0)

    def terms(angles: Array, speeds: Array) -> tuple[Array, Array]:
        tilted = angles + TILT * np.eye(6)[NAMES.index("pitch")]
        mass, force = compiled(tilted, speeds, list(parameters.values.values()))
        return mass, force.ravel()

    return terms


def eigenvalues(terms: Terms, speed: float) -> list[list[float]]:
    def rates(state: Array) -> Array:
        """Of lean, steer and their speeds. The pitch that goes with them is of second order."""
        angles = np.array([*state[:2], 0, 0, 0, 0])
        free = np.array([*state[2:], -speed / REAR_RADIUS])
        rows = terms(angles, np.zeros(6))[0][3:]
        speeds = np.concatenate([free, -np.linalg.solve(rows[:, 3:], rows[:, :3] @ free)])
        return np.concatenate([state[2:], np.linalg.solve(*terms(angles, speeds))[:2]])

    step = 1e-30
    jacobian = np.column_stack([rates(1j * step * direction).imag / step for direction in np.eye(4)])
    return [[root.real, root.imag] for root in np.linalg.eigvals(jacobian)]


def main(job: str, numbers: Array) -> None:
    terms = derive()
    if job == "eigenvalues":
        print(json.dumps(eigenvalues(terms, numbers[0])))
    else:
        print(json.dumps(np.linalg.solve(*terms(numbers[:6], numbers[6:])).tolist()))


if __name__ == "__main__":
    main(sys.argv[1], np.array(sys.argv[2:], dtype=float))
