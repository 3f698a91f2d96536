"""Printed equations. Their values must be those of `eval --terms`, and textbook models must look as in the books."""

import re
import unittest

from exported import EVERY_FUNCTION, EXAMPLE, ExportTest

from odd_names import odd_robot

DOUBLE_PENDULUM = """
param m1 = 1, m2 = 2, l1 = 3, l2 = 4, g = 9.81
coord theta1, theta2
let p = l1*[sin(theta1), 0, -cos(theta1)]
gravity [0, 0, -g]
body upper(mass = m1, center = p)
body lower(mass = m2, center = p + l2*[sin(theta2), 0, -cos(theta2)])
"""


def formulas(text):
    return dict(re.findall(r"^  (\w+(?:\[[\d,]+\])?) = (.*)$", text.split("\nParameters")[0], re.MULTILINE))


class Equations(ExportTest):
    def printed(self, model):
        return formulas(self.answer("check", model, "--equations")["equations"])

    def assert_true_to_eval(self, model):
        """The formulas are added to the model as outputs, and read at a state with nothing special about it."""
        printed = self.printed(model)
        entries = {name: formula for name, formula in printed.items() if re.match(r"[MFAb]\[", name)}
        lines = [f"let {name} = {formula}" for name, formula in printed.items() if re.fullmatch(r"s\d+", name)]
        lines += [f"output entry{k} = {formula}" for k, formula in enumerate(entries.values())]
        source = model.read_text() if model.suffix == ".pf" else f'import "{model}"\n'
        source = re.sub(r'^((?:import|table \w+ =) ")(?!/)', rf"\g<1>{model.parent}/", source, flags=re.MULTILINE)
        if model.suffix == ".urdf":
            source += "gravity [0, 0, -9.81]\n"
            lines = [re.sub(r"`effort\.[^`]*`|effort\.[\w.]+", "0", line) for line in lines]
        self.write("with.pf", source + "\n" + "\n".join(lines) + "\n")
        names = self.answer("check", "with.pf")["names"]
        plain = [name for name in names["coordinates"] + names["speeds"] if not re.search(r"R\.[wxyz]$", name)]
        self.write("free.pf", re.sub(r"^init .*\n", "", (self.folder / "with.pf").read_text(), flags=re.MULTILINE))
        guesses = ", ".join(f"`{name}`".replace("'`", "`'") + f" = {0.3 + 0.07 * k}" for k, name in enumerate(plain))
        with (self.folder / "free.pf").open("a") as file:
            file.write("guess " + re.sub(r"`([\w.\[\]]+)`", r"\1", guesses) + "\n")
        answer = self.answer("eval", "free.pf" if self.can_move("free.pf") else "with.pf", "--terms")
        found = {name: answer["values"][f"entry{k}"] for k, name in enumerate(entries)}
        self.assert_terms(found, answer["terms"])

    def can_move(self, model):
        try:
            return self.answer("eval", model, "--terms") is not None
        except AssertionError:
            return False

    def assert_terms(self, found, terms):
        for letter in "MFAb":
            rows = [row if isinstance(row, list) else [row] for row in terms[letter]]
            scale = max([1, *(abs(value) for row in rows for value in row)])
            for i, row in enumerate(rows, 1):
                if letter in "Ab" and not any(terms["A"][i - 1]):  # as a disabled row is
                    continue
                for j, expected in enumerate(row, 1):
                    place = {"M": f"{min(i, j)},{max(i, j)}", "A": f"{i},{j}"}.get(letter, i)
                    name = f"{letter}[{place}]"
                    self.assertAlmostEqual(found.get(name, 0), expected, delta=1e-9 * scale, msg=name)

    def test_the_formulas_have_the_values_of_eval(self):
        written = [self.write("double.pf", DOUBLE_PENDULUM), self.write("every.pf", EVERY_FUNCTION)]
        textbook = ("pendulum", "rolling_disc", "sleigh", "turntable", "coupled_oscillators", "arm", "capture")
        for model in [self.folder / name for name in written] + [EXAMPLE[name] for name in textbook]:
            with self.subTest(model.name):
                self.assert_true_to_eval(model)

    def test_textbook_models_look_as_by_hand(self):
        double = self.printed(self.write("double.pf", DOUBLE_PENDULUM))
        self.assertEqual(double["M[1,1]"], "l1^2*(m1 + m2)")
        self.assertEqual(double["M[1,2]"], "m2*l1*l2*cos(theta1 - theta2)")
        self.assertEqual(self.printed(EXAMPLE["sleigh"])["M[3,3]"], "m*a^2 + I")
        self.assertEqual(self.printed(EXAMPLE["rolling_disc"])["M[4,4]"], "5*m*r^2/4")
        self.assertRegex(self.printed(EXAMPLE["pendulum"])["b[1]"], r"^-\((x\*z' - z\*x'|z\*x' - x\*z')\)\^2/s1\^3$")

    def test_latex_has_greek_letters_subscripts_and_dots(self):
        latex = self.succeed("export", self.write("double.pf", DOUBLE_PENDULUM), "--as", "latex").stdout
        self.assertIn(r"m_{2}\,l_{1}\,l_{2}\,\cos(\theta_{1} - \theta_{2})", latex)
        self.assertIn(r"\dot{\theta}_{2}^{2}", latex)
        latex = self.succeed("export", self.write("every.pf", EVERY_FUNCTION), "--as", "latex").stdout
        self.assertIn(r"$\dot{\theta}$, $\dot{\texttt{theta}}$", latex)

    def test_odd_names_stay_text(self):
        robot = self.write("odd.urdf", odd_robot())
        self.assertIn("`two\\x0Alines`'", self.succeed("check", robot, "--equations").stdout)
        latex = self.succeed("export", robot, "--as", "latex").stdout
        self.assertIn(r"\texttt{{\char37}s{\char37}n}", latex)
        self.assertNotRegex(latex, r"[%#~\"]|\$x; |[^\x00-\x7f]")

    def test_a_large_model_is_refused(self):
        self.write("many.pf", "coord q[101]\nfor i in 1..101\nkinetic q[i]'^2\nend\n")
        self.refuse(2, "at most 100 speeds", "export", "many.pf", "--as", "latex", "-o", "out.tex")
        self.assertEqual(self.files(), ["many.pf"])


if __name__ == "__main__":
    unittest.main()
