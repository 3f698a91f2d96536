"""Names that a careless writer would let become code."""

import xml.etree.ElementTree as ET

# Every character that means something to C, XML, TeX or a shell.
ODD_NAMES = ['a"b\\', "*/ x /*", "??/", "<i>&amp;", "$x; touch no", "%s%n", "two\nlines", "θ#{~^_", "a/b", "a-b", "節"]


def odd_robot(names=ODD_NAMES):
    """A chain of pendulums whose joints have these names."""
    robot = ET.Element("robot", name="odd")
    ET.SubElement(robot, "link", name="link0")
    for i, name in enumerate(names, 1):
        inertial = ET.SubElement(ET.SubElement(robot, "link", name=f"link{i}"), "inertial")
        ET.SubElement(inertial, "origin", xyz="0.5 0 0")
        ET.SubElement(inertial, "mass", value=str(i))
        ET.SubElement(inertial, "inertia", ixx="1", iyy="1", izz="1", ixy="0", ixz="0", iyz="0")
        joint = ET.SubElement(robot, "joint", name=name, type="continuous")
        ET.SubElement(joint, "parent", link="link0")
        ET.SubElement(joint, "child", link=f"link{i}")
        ET.SubElement(joint, "axis", xyz="0 1 0")
    return ET.tostring(robot, encoding="unicode")
