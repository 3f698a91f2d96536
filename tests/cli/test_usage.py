"""Words on the command line: help, options and their mistakes. What is expected is what docs/commands.md says."""

import math
import re
from pathlib import Path

import program
from program import ROOT, ProgramTest

SPRING = "param k = 4\ncoord x\nkinetic x'^2/2\npotential k*x^2/2\ninit x = 1\n"
ARM = ROOT / "examples" / "arm.urdf"


class Usage(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write("spring.pf", SPRING)

    def test_the_version_has_three_numbers(self):
        self.assertRegex(self.succeed("--version").stdout, r"\Apfaff \d+\.\d+\.\d+\n\Z")

    def test_no_words_is_bad_usage(self):
        self.assertEqual(self.refuse(2, "usage: pfaff COMMAND").stdout, "")

    def test_each_command_has_help_and_the_manual_has_each_option(self):
        manual = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))
        self.assertLessEqual({"check", "eval", "simulate"}, set(program.commands()))
        for command in program.commands():
            page = self.succeed(command, "--nonsense", "--help").stdout
            self.assertTrue(page.startswith(f"usage: pfaff {command}"))
            self.assertEqual(page, self.succeed("help", command).stdout)
            for option in re.findall(r"--[a-z-]+", page):
                self.assertTrue(option in manual, f"{command} {option} is not in docs/")

    def test_mistakes_are_named(self):
        simulate = ["simulate", "spring.pf", "--to", "1"]
        mistakes = [
            ("did you mean 'simulate'?", ["simluate", "spring.pf"]),
            ("did you mean '--version'?", ["version"]),
            ("a command comes before 'spring.pf'", ["spring.pf"]),
            ("a model is needed", ["eval"]),
            ("absent.pf", ["eval", "absent.pf"]),
            ("unexpected 'other.pf'", ["eval", "spring.pf", "other.pf"]),
            ("its own --set", ["eval", "spring.pf", "--set", "k=1", "x=2"]),
            ("--terms takes no value", ["eval", "spring.pf", "--terms=1"]),
            ("unknown option '--to'", ["eval", "spring.pf", "--to", "1"]),
            ("native|portable, not 'fast'", ["eval", "spring.pf", "--backend", "fast"]),
            ("--base is for a URDF", ["eval", "spring.pf", "--base", "fixed"]),
            ("--gravity is for a URDF", ["eval", "spring.pf", "--gravity", "0,0,1"]),
            ("three numbers", ["eval", ARM, "--gravity", "0,0"]),
            ("three numbers", ["eval", ARM, "--gravity", "0,0,nan"]),
            ("three numbers", ["eval", ARM, "--gravity", "0,0,1,2"]),
            ("needs a final time", ["simulate", "spring.pf"]),
            ("--to needs a value", ["simulate", "spring.pf", "--to", "--tol", "1"]),
            ("did you mean '--tol'?", [*simulate, "--tolerance=1e-6"]),
            ("did you mean '--every'?", [*simulate, "-every", "1"]),
            ("--every needs a number above 0", [*simulate, "--every", "0"]),
            ("--to", [*simulate, "--to", "1/0"]),
            ("--to", [*simulate, "--to", "x"]),
            ("--to", [*simulate, "--to", "-1"]),
            ("not both", [*simulate, "--step", "0.1", "--method", "bdf"]),
            ("name one with -o", [*simulate, "--extra", "reactions"]),
            ("did you mean 'reaction.x'?", [*simulate, "-o", "a.csv", "--extra", "reacton.x"]),
            ("would overwrite the model", [*simulate, "-o", "./spring.pf"]),
        ]
        for says, words in mistakes:
            with self.subTest(words):
                self.assertEqual(self.refuse(2, says, *words).stdout, "")
        self.assertEqual(self.files(), ["spring.pf"])

    def test_numbers_are_expressions_of_the_parameters_as_set(self):
        values = self.answer("simulate", "--to=pi/sqrt(k)", "spring.pf", "--set=k=9", "--tol", "10^-12")["values"]
        self.assert_close([values["t"], values["x"]], [math.pi / 3, -1], 1e-10)

    def test_a_model_may_start_with_a_dash(self):
        self.write("-odd.pf", SPRING)
        self.assertEqual(program.parse(self.succeed("eval", "--json", "--", "-odd.pf").stdout)["values"]["x''"], -4)

    def test_gravity_and_base_reach_a_urdf(self):
        values = self.answer("eval", ARM, "--base", "free", "--gravity", "-2,0,3")["values"]
        self.assert_close([values["base.x''"], values["base.z''"], values["elbow''"]], [-2, 3, 0])  # free fall

    def test_a_failure_with_json_is_still_one_object(self):
        self.write("bad.pf", "coord x\nkinetic y'^2\n")
        done = self.refuse(2, "bad.pf:2:9: error:", "eval", "bad.pf", "--json")
        expected = {
            "status": "bad input",
            "message": done.stderr.rstrip("\n"),
            "file": "bad.pf",
            "line": 2,
            "column": 9,
        }
        self.assertEqual(program.parse(done.stdout), {"error": expected})

    def test_an_answer_that_cannot_be_printed_is_a_failure(self):
        with Path("/dev/full").open("w") as full:
            self.refuse(2, "cannot write to standard output", "eval", "spring.pf", stdout=full)
