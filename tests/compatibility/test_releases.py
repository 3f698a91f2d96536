"""Programs for each release's exported C still work, and the releases' programs leave no public name untried.

Their other programs run from cmake/parts/compatibility.cmake, cases/test_cases.py and python/test_package_releases.py.
"""

import json
import re
import subprocess
from pathlib import Path

from program import ROOT, ProgramTest, commands, run

HERE = Path(__file__).parent


def text_of(paths):
    return "".join(path.read_text(encoding="utf-8") for path in paths)


def declarations(paths):
    """Each prototype, and the body of each type by its name, without comments or spacing."""
    code = re.sub(r"/\*.*?\*/|^#.*?$", "", text_of(paths), flags=re.DOTALL | re.MULTILINE)
    code = re.sub(r" ?([(){},;*]) ?", r"\1", " ".join(code.split()))
    prototypes = set(re.findall(r"PF_API [^;]*;|typedef [^;{]*;", code))
    return prototypes, dict(re.findall(r"typedef (?:struct|enum) (\w+)\{([^}]*)\}", code))


class Releases(ProgramTest):
    def test_programs_for_exported_c_compile_and_run(self):
        programs = sorted(HERE.glob("*/embedded.c"))
        self.assertTrue(programs)
        for source in programs:
            self.succeed("export", source.parent / "cart.pf", "--as", "c", "-o", ".")
            headers = (source.parent / "as_released/cart.h", self.folder / "cart.h")
            then, now = (set(re.findall(r"\b(?:cart|CART)_\w+", text_of([header]))) for header in headers)
            self.assertLessEqual(then, now)
            for command in (["cc", "-std=c99", "-I.", source, "cart.c", "-lm", "-o", "embedded"], ["./embedded"]):
                done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
                self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def test_declarations_are_those_of_the_last_release_and_extend_each_earlier_one(self):
        prototypes, types = declarations((ROOT / "include").rglob("*.h"))
        released = [declarations([path]) for path in HERE.glob("*/as_released/pfaff.h")]
        self.assertIn((prototypes, types), released)
        for old_prototypes, old_types in released:
            self.assertLessEqual(old_prototypes, prototypes)
            for name, body in old_types.items():
                self.assertEqual(types[name][: len(body)], body)

    def test_the_programs_use_every_function(self):
        functions = set(re.findall(r"\bpf_[a-z_]+(?=\()", text_of((ROOT / "include").rglob("*.h"))))
        self.assertGreater(len(functions), 60)
        self.assertEqual(functions - set(re.findall(r"\w+", text_of(HERE.glob("*/program.c")))), set())

    def test_the_commands_use_every_option(self):
        runs = [check["run"] for path in HERE.glob("*/*.json") for check in json.loads(text_of([path]))["checks"]]
        for_any = {"--set", "--base", "--gravity", "--backend"}
        self.assertLessEqual(for_any, {word for words in runs for word in words})
        for command in commands():
            offered = set(re.findall(r"^\s+(?:-\w, )?(--[\w-]+)", run(command, "--help").stdout, re.MULTILINE))
            used = {word for words in runs if words[0] == command for word in words}
            self.assertEqual(offered - used - for_any, {"--json", "--help"}, command)
