"""Seeded random URDFs, with the habits of real files: round numbers make the zeros that pfaff's import looks for."""

import xml.etree.ElementTree as xml
from collections.abc import Iterable

import numpy as np
from scipy.spatial.transform import Rotation

from crosscheck.tally import SCRATCH, Tally
from crosscheck.trees.comparison import BASES, compare_robot
from crosscheck.urdf_elements import add_inertial, add_joint, spaced
from harness.workers import Array

JOINT_TYPES = {"revolute": 36, "continuous": 14, "prismatic": 18, "fixed": 24, "planar": 5, "floating": 3}
QUARTER_TURNS = (np.pi / 2, 1.57079632679, 1.5707963, 1.570796, 1.5708, 1.57, float(np.float32(np.pi / 2)))
NAMES = ("joint_{}", "arm/joint-{}", "{}th joint", "θ{}", "a&b.{}", "link_{}")


class TreeMaker:
    """Each tree first draws its own habits, so that some are all round numbers and others have none."""

    def __init__(self, random: np.random.Generator) -> None:
        self._random = random
        self._tidiness = random.choice([0, 0.5, 0.9, 1])
        self._quarter_turns = QUARTER_TURNS[: random.choice([1, len(QUARTER_TURNS)])]
        self._branching = random.choice([0, 0.15, 0.6])
        self._massless = random.choice([0, 0.1, 0.3])
        self._mimicking = random.choice([0, 0, 0.1, 0.4])
        self._decades = random.choice([0.5, 2, 4, 7])
        self._length = 10 ** random.uniform(-2, 0.5)
        self._mass = 10 ** random.uniform(-2, 4)

    def _chance(self, probability: float) -> bool:
        return bool(self._random.random() < probability)

    def _offset(self) -> Array:
        if not self._chance(self._tidiness):
            return self._random.normal(0, self._length, 3)
        offset: Array = self._random.choice([0, 0, 0, 0, 1, -1, 0.5, 2], 3) * self._length
        return offset + (self._random.normal(0, 1e-17, 3) if self._chance(0.1) else 0)  # the dust that CAD leaves

    def _angles(self) -> Array:
        if not self._chance(self._tidiness):
            return self._random.uniform(-7, 7, 3)
        angles: Array = self._random.choice([0, 0, 0, 0, 1, -1, 2, -2, 3], 3) * self._random.choice(self._quarter_turns)
        return angles + (self._random.normal(0, 10 ** self._random.uniform(-16, -2), 3) if self._chance(0.05) else 0)

    def _add_origin(self, owner: xml.Element) -> None:
        values = {"xyz": self._offset(), "rpy": self._angles()}
        if given := {key: spaced(value) for key, value in values.items() if value.any() or self._chance(0.5)}:
            xml.SubElement(owner, "origin", given)

    def _axis(self) -> Array:
        random = self._random
        if not self._chance(self._tidiness):
            axis = random.normal(size=3)
        elif self._chance(0.1):
            axis = random.permutation([0.707, -0.707, 0])
        else:
            axis = np.eye(3)[random.integers(3)] * random.choice([1, -1])
            axis += random.normal(0, 10 ** random.uniform(-17, -3), 3) if self._chance(0.05) else 0
        return axis * (10 ** random.uniform(-3, 3) if self._chance(0.2) else 1)

    def _tensor(self, mass: float) -> Array:
        random = self._random
        spread = mass * (self._length * 10 ** random.uniform(-1.5, 0, 3)) ** 2
        moments = spread.sum() - spread
        if self._chance(0.15):
            # A ball, a disc, a rod, no real body, and a point.
            odd = np.array([[1, 1, 1], [1, 1, 2], [1, 1, 1e-4], [1, 2, 5], [0, 0, 0]])
            moments = moments[0] * random.permutation(odd[random.choice(5, p=[0.3, 0.2, 0.2, 0.2, 0.1])])
        axes = np.eye(3) if self._chance(self._tidiness) else Rotation.random(rng=random).as_matrix()
        tensor: Array = axes @ np.diag(moments) @ axes.T
        return tensor

    def _link(self, name: str, has_mass: bool) -> xml.Element:
        link = xml.Element("link", name=name)
        if has_mass or self._chance(0.3):
            mass = self._mass * 10 ** -self._random.uniform(0, self._decades) if has_mass else 0
            self._add_origin(add_inertial(link, mass, self._tensor(mass)))
        return link

    def _add_joint(self, robot: xml.Element, name: str, parent: str, child: str) -> None:
        shares = np.array(list(JOINT_TYPES.values()))
        kind = str(self._random.choice(list(JOINT_TYPES), p=shares / shares.sum()))
        joint = add_joint(robot, name, kind, parent, child)
        self._add_origin(joint)
        if self._chance(0.9):
            xml.SubElement(joint, "axis", xyz="0 0 0" if kind in ("fixed", "floating") else spaced(self._axis()))
        if self._chance(0.3):
            lightest = self._mass * 10**-self._decades * self._length**2
            xml.SubElement(
                joint, "dynamics", damping=spaced(lightest * 10 ** self._random.uniform(-1, 2)), friction="1"
            )

    def _add_mimics(self, joints: list[xml.Element]) -> None:
        """A leader may come later in the tree, be on another branch, be fixed, or follow a leader of its own."""
        single = [joint for joint in joints if joint.get("type") not in ("planar", "floating")]
        ranked = [single[i] for i in self._random.permutation(len(single))]
        for rank, joint in enumerate(ranked):
            if rank > 0 and self._chance(self._mimicking):
                mimic = xml.SubElement(joint, "mimic", joint=ranked[self._random.integers(rank)].attrib["name"])
                if self._chance(0.7):
                    mimic.set("multiplier", spaced(self._random.choice([-1, 0, 0.02, *self._random.normal(0, 1, 4)])))
                if self._chance(0.5):
                    mimic.set("offset", spaced(self._random.normal()))

    def robot(self) -> xml.Element:
        random = self._random
        count = int(random.integers(40, 120) if self._chance(0.02) else random.integers(1, 20))
        parents = [int(random.integers(i + 1)) if self._chance(self._branching) else i for i in range(count)]
        has_mass = [not self._chance(self._massless if i in parents else self._massless / 20) for i in range(count + 1)]
        has_mass[random.integers(count + 1)] = True
        robot = xml.Element("robot", name="random")
        robot.extend([self._link(f"link_{i}", has_mass[i]) for i in range(count + 1)])
        for i, parent in enumerate(parents):
            self._add_joint(robot, random.choice(NAMES).format(i), f"link_{parent}", f"link_{i + 1}")
        self._add_mimics(robot.findall("joint"))
        for owner in list(robot.iter()):
            owner[:] = [owner[i] for i in random.permutation(len(owner))]
        xml.indent(robot)
        return robot


def check_random_trees(tally: Tally, seeds: Iterable[int]) -> None:
    for seed in seeds:
        random = np.random.default_rng(seed)
        robot = TreeMaker(random).robot()
        urdf = SCRATCH / f"tree-{seed}.urdf"
        xml.ElementTree(robot).write(urdf, encoding="utf-8")
        tally.counts["trees, each on a fixed and on a free base"] += 1
        tally.counts["joints"] += len(robot.findall("joint"))
        tally.counts["of them with <mimic>"] += len(robot.findall("joint/mimic"))
        for base in BASES:
            with tally.case(f"{urdf.name}, {base}"):
                compare_robot(tally, urdf, base, np.random.default_rng([seed, BASES.index(base)]))
