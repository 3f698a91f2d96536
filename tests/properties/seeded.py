"""Runs a property on many seeds. PFAFF_SEEDS=N takes the first N, and PFAFF_SEEDS=A:B those from A to B - 1."""

import functools
import os
import sys

import numpy as np
from systems import Chart

import pfaff
from export.exported import ExportTest


def seeds(count, also):
    chosen = os.environ.get("PFAFF_SEEDS")
    return range(*map(int, chosen.split(":"))) if chosen else [*range(count), *also]


def seeded(count, also=()):
    """Makes a test of a method that takes a seed. A failure gives the seed and the last model that was loaded.

    `also` are later seeds that make hard systems.
    """

    def decorate(check):
        @functools.wraps(check)
        def test(self):
            self.worst = 0
            for seed in seeds(count, also):
                with self.subTest(seed=seed):
                    try:
                        check(self, seed)
                    except Exception as failure:
                        failure.add_note(f"PFAFF_SEEDS={seed}:{seed + 1} repeats this. The model:\n{self.text}")
                        raise
            if "PFAFF_SEEDS" in os.environ:
                print(f"{check.__name__}: the worst error is {self.worst:.1e}", file=sys.stderr)

        return test

    return decorate


class PropertyTest(ExportTest):
    text = ""

    def load(self, chart, outputs="", **options):
        self.text = chart.text(outputs)
        return pfaff.loads(self.text, **options)

    def consistent(self, system):
        """Moves the system's state onto its constraints, so that every chart starts from the same one."""
        system.take_state(self.load(Chart(system), "x v").eval().values)
        return system

    def assert_small(self, error, bound, what, magnification=1):
        """An offset of many units magnifies rounding as many times."""
        size = np.max(np.abs(error), initial=0) / magnification
        self.assertLessEqual(size, bound, what)
        self.worst = max(self.worst, size)

    def assert_same(self, got, expected, bound, what, magnification=1):
        self.assertEqual(np.shape(got), np.shape(expected), what)
        scale = max(1, np.max(np.abs(expected), initial=0))
        self.assert_small(np.subtract(got, expected) / scale, bound, f"{what}: {got}, not {expected}", magnification)
