"""Runs the pfaff program under test, which the environment variable PFAFF names."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = str(Path(os.environ.get("PFAFF", ROOT / "build" / "pfaff")).resolve())
SECONDS = 120  # only so that a hang ends


def run(*words, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    command = [PROGRAM, *map(str, words)]
    return subprocess.run(command, encoding="utf-8", errors="replace", timeout=SECONDS, check=False, **options)


def commands():
    """The commands that --help lists."""
    listing = run("--help").stdout.split("commands:\n")[1].split("\n\n")[0]
    return [line.split()[0] for line in listing.splitlines()]


def backends():
    """Both, unless this machine cannot run our machine code."""
    cpu = Path("/proc/cpuinfo")
    flags = cpu.read_text().split() if cpu.exists() else []
    return ["native", "portable"] if "avx2" in flags and "fma" in flags else ["portable"]


def refuse_constant(name):
    raise ValueError(f"{name} is not JSON")


def parse(text):
    return json.loads(text, parse_constant=refuse_constant)


class ProgramTest(unittest.TestCase):
    """Each test runs the program in an empty folder of its own."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")
        return name

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())

    def succeed(self, *words, **options):
        done = run(*words, cwd=self.folder, **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done

    def answer(self, *words):
        done = self.succeed(*words, "--json")
        self.assertEqual(done.stderr, "")
        return parse(done.stdout)

    def refuse(self, status, says, *words, **options):
        done = run(*words, cwd=self.folder, **options)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertIn(says, done.stderr)
        return done

    def assert_close(self, got, expected, tolerance=1e-12):
        """Of numbers, or of lists of them to any depth."""
        if isinstance(expected, list):
            self.assertEqual(len(got), len(expected))
            for pair in zip(got, expected, strict=True):
                self.assert_close(*pair, tolerance)
        else:
            self.assertAlmostEqual(got, expected, delta=tolerance * max(1, abs(expected)))
