"""The parts of a URDF, with every digit of their numbers."""

import xml.etree.ElementTree as xml

import numpy as np
from numpy.typing import ArrayLike

from harness.workers import Array


def spaced(values: ArrayLike) -> str:
    return " ".join(map(repr, np.ravel(np.asarray(values, dtype=float)).tolist()))


def add_inertial(link: xml.Element, mass: float, tensor: Array) -> xml.Element:
    inertial = xml.SubElement(link, "inertial")
    xml.SubElement(inertial, "mass", value=spaced(mass))
    entries = {f"i{'xyz'[i]}{'xyz'[j]}": spaced(tensor[i, j]) for i in range(3) for j in range(i, 3)}
    xml.SubElement(inertial, "inertia", entries)
    return inertial


def add_joint(robot: xml.Element, name: str, kind: str, parent: str, child: str) -> xml.Element:
    """Pinocchio's parser insists on limits. They are tight, and neither side may heed them."""
    joint = xml.SubElement(robot, "joint", name=name, type=kind)
    xml.SubElement(joint, "parent", link=parent)
    xml.SubElement(joint, "child", link=child)
    xml.SubElement(joint, "limit", lower="-0.1", upper="0.1", effort="1e-3", velocity="1e-3")
    return joint
