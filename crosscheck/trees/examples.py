"""Every URDF of example-robot-data. A file that has no answer must show its fault, and agree once that is repaired."""

import xml.etree.ElementTree as xml
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import pfaff
from crosscheck.tally import SCRATCH, Tally, require
from crosscheck.trees.comparison import BASES, compare_robot
from harness import programs

ROBOTS = programs.PEERS / "share/example-robot-data/robots"


def names_of(robot: xml.Element, tag: str) -> set[str]:
    return {element.attrib["name"] for element in robot.findall(tag)}


def repair_references(robot: xml.Element) -> Iterator[tuple[str, str]]:
    """Drops whatever names a link or a joint that is not there. Gives each fault, and what pfaff should say of it."""
    links, joints = names_of(robot, "link"), names_of(robot, "joint")
    if not links:
        yield "it has no links", "needs a <link>"
    for joint in robot.findall("joint"):
        for end in joint.findall("parent") + joint.findall("child"):
            if (link := end.attrib["link"]) not in links:
                yield f"joint '{joint.get('name')}' names '{link}', which is no link", f"unknown link '{link}'"
                robot.remove(joint)
                # The link that it was meant to carry is now loose.
                attached = {end.get("link") for end in robot.findall("joint/*")}
                robot[:] = [part for part in robot if part.tag != "link" or part.get("name") in attached]
                break
    for joint in robot.findall("joint"):
        for mimic in joint.findall("mimic"):
            if joint.get("type") != "fixed" and (leader := mimic.attrib["joint"]) not in joints:
                yield f"joint '{joint.get('name')}' mimics '{leader}', which is no joint", f"unknown joint '{leader}'"
                joint.remove(mimic)


def saved(robot: xml.Element, original: Path) -> Path:
    path = SCRATCH / f"repaired-{original.name}"
    xml.ElementTree(robot).write(path)
    return path


def explain_refusal(tally: Tally, urdf: Path, refusal: pfaff.InputError) -> Path | None:
    """Gives the repaired file, if anything is left of it."""
    robot = xml.parse(urdf).getroot()
    reasons = [fault for fault, words in repair_references(robot) if words in refusal.message]
    require(bool(reasons), f"no fault was found to explain this: {refusal}")
    tally.counts["files refused"] += 1
    tally.notes.append(f"{urdf.relative_to(ROBOTS)} is refused: {reasons[0]}")
    return saved(robot, urdf) if robot.findall("link") else None


def compare_on_both_bases(tally: Tally, urdf: Path) -> set[str]:
    random = np.random.default_rng(zlib.crc32(urdf.name.encode()))
    return set().union(*(compare_robot(tally, urdf, base, random) for base in BASES))


def check_example(tally: Tally, original: Path) -> None:
    urdf: Path | None = original
    try:
        pfaff.load(original)
    except pfaff.InputError as refusal:
        urdf = explain_refusal(tally, original, refusal)
    if urdf is None:
        return
    undetermined = compare_on_both_bases(tally, urdf)
    if not undetermined:
        tally.counts["files that agree as they are" if urdf == original else "files that agree once repaired"] += 1
        return
    tally.counts["files with a singular mass matrix"] += 1
    listed = ", ".join(sorted(undetermined)[:3]) + (
        f" and {len(undetermined) - 3} more" if len(undetermined) > 3 else ""
    )
    tally.notes.append(f"{original.relative_to(ROBOTS)} has no answer: a motion of {listed} moves no inertia")
    robot = xml.parse(urdf).getroot()
    for joint in robot.findall("joint"):
        if joint.get("name") in undetermined:
            joint.set("type", "fixed")
    require(not compare_on_both_bases(tally, saved(robot, original)), "it is still singular with those joints fixed")
    tally.counts["files that agree once repaired"] += 1


def check_examples(tally: Tally) -> None:
    files = sorted(ROBOTS.rglob("*.urdf"))
    require(bool(files), f"there is no URDF in {ROBOTS}")
    tally.counts["files, each on a fixed and on a free base"] = len(files)
    for urdf in files:
        with tally.case(str(urdf.relative_to(ROBOTS))):
            check_example(tally, urdf)
