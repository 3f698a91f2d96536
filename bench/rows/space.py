"""A monitor's step on both momenta of the servicer, against Pinocchio's computeCentroidalMomentum."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.transform import Rotation

from harness import programs, robots
from harness.results import Line, faster, require_agreement
from harness.timing import race
from harness.workers import Array, Worker, table

SERVICER = programs.BENCH.parent / "examples" / "servicer.urdf"


def load_pinocchio(peer: Worker, robot: robots.Robot) -> Array:
    """Gives (P, L) about the world origin. Pinocchio's base has w last, and its velocity in body axes."""
    positions, speeds, _ = robot.peer_states(robot.joints_among(peer.names()))
    attitude = Rotation.from_quat(positions[:, 3:7], scalar_first=True)
    speeds[:, :3] = attitude.apply(speeds[:, :3], inverse=True)
    # It takes each continuous joint as a cosine and a sine, which spares it the work of finding them.
    circles = np.stack([np.cos(positions[:, 7:]), np.sin(positions[:, 7:])], axis=2).reshape(len(positions), -1)
    peer.load(np.hstack([positions[:, :3], attitude.as_quat(), circles, speeds]))
    linear, centroidal, center = np.hsplit(peer.answer(), 3)
    return np.hstack([linear, centroidal + np.cross(center, linear)])


def monitor() -> Iterator[Line]:
    robot = robots.with_random_states(SERVICER, "free")
    ours = Worker(programs.ours("monitor"), *robot.arguments)
    ours.load(table(robot.states, ours.names()))
    changes = ours.answer()
    peers = {
        name: Worker(programs.pinocchio("pinocchio_momentum.cpp", native=native), SERVICER)
        for name, native in (("Pinocchio", False), ("Pinocchio -march=native", True))
    }
    for name, peer in peers.items():
        momenta = load_pinocchio(peer, robot)
        require_agreement(name, changes[1:], momenta[1:] - momenta[0])
    times = race({name: side.timer() for name, side in {"pfaff": ours, **peers}.items()})
    for name in peers:
        yield faster("servicer: monitor step", times["pfaff"], (name, times[name]), 1)


ROWS = {"monitor": monitor}
