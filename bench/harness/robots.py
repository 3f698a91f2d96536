"""URDF robots as every side takes them: one file, one table of states, and answers in pfaff's terms."""

import xml.etree.ElementTree as xml
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from harness import programs
from harness.results import require_agreement
from harness.workers import STATES, Array, Columns, Evaluator, Worker, named, primed, table

FILES = {
    "arm": ("ur_description/urdf/ur5_robot.urdf", "fixed"),
    "quadruped": ("solo_description/robots/solo12.urdf", "free"),
    "humanoid": ("talos_data/robots/talos_reduced.urdf", "free"),
}
# MuJoCo keeps each inertia by its principal axes, and finds them only to about 1e-6.
MUJOCO_AGREEMENT = 1e-5

PLACE = ["base.x", "base.y", "base.z"]
QUATERNION = ["base.R.w", "base.R.x", "base.R.y", "base.R.z"]
SPIN = ["base.R.wx", "base.R.wy", "base.R.wz"]


@dataclass(frozen=True)
class Robot:
    urdf: Path
    base: str  # "fixed" or "free"
    states: Columns

    @property
    def arguments(self) -> list[str | Path]:
        """For the programs of ours/."""
        return [self.urdf, "free"] if self.base == "free" else [self.urdf]

    def joints_among(self, names: list[str]) -> list[str]:
        return [name for name in names if f"effort.{name}" in self.states]

    def speeds(self, joints: list[str]) -> list[str]:
        return (primed(PLACE) + SPIN if self.base == "free" else []) + primed(joints)

    def peer_states(self, joints: list[str]) -> tuple[Array, Array, Array]:
        """Positions, speeds and torques, with the base in pfaff's form, which is also MuJoCo's."""
        positions = table(self.states, (PLACE + QUATERNION if self.base == "free" else []) + joints)
        speeds = table(self.states, self.speeds(joints))
        torques = np.zeros_like(speeds)
        torques[:, -len(joints) :] = table(self.states, [f"effort.{joint}" for joint in joints])
        return positions, speeds, torques


def with_random_states(urdf: Path, base: str, count: int = STATES) -> Robot:
    random = np.random.default_rng(1)
    joints = [joint.attrib["name"] for joint in xml.parse(urdf).findall("joint") if joint.get("type") != "fixed"]
    states = named(joints, random.uniform(-np.pi, np.pi, (count, len(joints))))
    others = [*primed(joints), *(f"effort.{joint}" for joint in joints), *PLACE, *primed(PLACE), *SPIN]
    states |= named(others, random.uniform(-1, 1, (count, len(others))))
    states |= named(QUATERNION, Rotation.random(count, random).as_quat(scalar_first=True))
    return Robot(urdf, base, states)


def make_physical(inertia: xml.Element) -> None:
    """MuJoCo refuses principal moments that break the triangle inequality, as some of Talos's do."""
    keys = [["ixx", "ixy", "ixz"], ["ixy", "iyy", "iyz"], ["ixz", "iyz", "izz"]]
    moments = np.linalg.eigvalsh([[float(inertia.attrib[key]) for key in row] for row in keys])
    if shortfall := max(0.0, float(moments[2] - moments[1] - moments[0])):
        for key in ("ixx", "iyy", "izz"):
            inertia.set(key, repr(float(inertia.attrib[key]) + 2 * shortfall))


def example_robot(name: str) -> Robot:
    """Without its meshes, and without the damping and mimic joints that Pinocchio's aba leaves out."""
    path, base = FILES[name]
    tree = xml.parse(programs.PEERS / "share/example-robot-data/robots" / path)
    for parent in [tree.getroot(), *tree.findall("link"), *tree.findall("joint")]:
        for child in list(parent):
            if child.tag in ("visual", "collision", "dynamics", "mimic", "gazebo", "transmission", "material"):
                parent.remove(child)
    for inertia in tree.iter("inertia"):
        make_physical(inertia)
    urdf = programs.SCRATCH / f"{name}.urdf"
    tree.write(urdf)
    return with_random_states(urdf, base)


def load_as_pinocchio(peer: Worker, robot: Robot, joints: list[str], ours: Evaluator) -> None:
    """Loads the states and checks the answers. Pinocchio's base has w last, and its velocity v in body axes."""
    positions, speeds, torques = robot.peer_states(joints)
    if robot.base == "free":
        attitude = Rotation.from_quat(positions[:, 3:7], scalar_first=True)
        positions[:, 3:7] = attitude.as_quat()
        speeds[:, :3] = attitude.apply(speeds[:, :3], inverse=True)
    peer.load(np.hstack([positions, speeds, torques]))
    answer = peer.answer()
    if robot.base == "free":
        answer[:, :3] = attitude.apply(answer[:, :3] + np.cross(speeds[:, 3:6], speeds[:, :3]))  # R (v' + w x v)
    require_agreement("Pinocchio", ours.accelerations(primed(robot.speeds(joints))), answer)


def pinocchio_side(robot: Robot, ours: Evaluator, convention: str = "local", *, native: bool = False) -> Worker:
    """Loaded, and checked against ours."""
    peer = Worker(programs.pinocchio("pinocchio_aba.cpp", native=native), robot.urdf, robot.base, convention)
    load_as_pinocchio(peer, robot, robot.joints_among(peer.names()), ours)
    return peer


def mujoco_side(robot: Robot, ours: Evaluator) -> Worker:
    """Loaded, and checked against ours."""
    tree = xml.parse(robot.urdf)
    root = tree.getroot()
    root.append(xml.fromstring('<mujoco><compiler fusestatic="true"/></mujoco>'))
    if robot.base == "free":
        children = {child.attrib["link"] for child in tree.findall("joint/child")}
        (base,) = {link.attrib["name"] for link in tree.findall("link")} - children
        root.append(xml.fromstring('<link name="world"/>'))
        root.append(
            xml.fromstring(f'<joint name="free" type="floating"><parent link="world"/><child link="{base}"/></joint>')
        )
    urdf = robot.urdf.with_suffix(".mujoco.urdf")
    tree.write(urdf)
    peer = Worker(programs.compiled_peer(["mujoco_forward.c"], ["-lmujoco"], programs.MUJOCO), urdf)
    joints = robot.joints_among(peer.names())
    peer.load(np.hstack(robot.peer_states(joints)))
    require_agreement("MuJoCo", ours.accelerations(primed(robot.speeds(joints))), peer.answer(), MUJOCO_AGREEMENT)
    return peer


def engines(robot: Robot, ours: Evaluator) -> dict[str, Worker]:
    """MuJoCo, and Pinocchio in each of its forms."""
    sides = {"MuJoCo": mujoco_side(robot, ours)}
    for convention in ("local", "world"):
        sides[f"Pinocchio, {convention}"] = pinocchio_side(robot, ours, convention)
        sides[f"Pinocchio -march=native, {convention}"] = pinocchio_side(robot, ours, convention, native=True)
    return sides
