"""Each release's script runs on today's package, and together they leave no public name or keyword untried."""

import inspect
import re
import runpy
import unittest
from pathlib import Path

import pfaff

SCRIPTS = sorted(Path("tests/compatibility").glob("*/script.py"))


def public_names():
    for name in pfaff.__all__:
        thing = getattr(pfaff, name)
        members = {name: thing}
        if inspect.isclass(thing):
            ours = [base for base in thing.__mro__ if base.__module__.startswith("pfaff")]
            members |= {key: value for base in ours for key, value in vars(base).items() if not key.startswith("_")}
        for key, value in members.items():
            yield key
            if inspect.isfunction(value):
                parameters = inspect.signature(value).parameters.values()
                yield from (each.name for each in parameters if each.kind is not each.VAR_KEYWORD)


class Releases(unittest.TestCase):
    def test_the_scripts_run(self):
        self.assertTrue(SCRIPTS)
        for script in SCRIPTS:
            runpy.run_path(str(script))

    def test_the_scripts_use_every_name(self):
        used = set(re.findall(r"\w+", "".join(script.read_text() for script in SCRIPTS)))
        self.assertEqual(set(public_names()) - used, {"self"})
