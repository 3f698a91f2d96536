"""Pasted text, odd paths and a decimal-comma locale, from Python."""

import locale
import os
import subprocess
from unittest import mock

import pfaff
import program
from export import exported

SPRING = "param k = 2.25\ncoord x\nkinetic x'^2/2\npotential k*x^2/2\ninit x = -0.5\noutput a = x''\n"


class Inputs(program.ProgramTest):
    def test_pasted_text_gives_the_clean_answer(self):
        typeset = str.maketrans({"'": "\u2032", "-": "\u2212", " ": "\u00a0", "\n": "\r\n"})
        path = self.folder / 'Zo\u00eb\'s "model".pf'
        path.write_bytes(SPRING.translate(typeset).encode("utf-16"))
        for model in [pfaff.load(path), pfaff.loads("\ufeff" + SPRING.translate(typeset))]:
            now = model.replace({"x\u2032": "\u22123"}, k="4\u00a0").start()
            self.assertEqual((now["x\u2032"], now["x\u2033"]), (-3, 2))
        with self.assertRaisesRegex(pfaff.InputError, "write a point"):
            pfaff.loads(SPRING).replace(k="1,5")

    def test_an_endless_file_is_refused_by_its_limit(self):
        with self.assertRaisesRegex(pfaff.InputError, "limit of 16 MB"):
            pfaff.load("/dev/zero")
        with self.assertRaisesRegex(pfaff.InputError, "limit of 128 MB"):
            pfaff.loads('table r = "/dev/zero"')

    def use_decimal_commas(self):
        """localedef exits with 1 for the categories that are left out, so setlocale is the judge."""
        sources = program.ROOT / "tests" / "inputs" / "locale"
        words = ["localedef", "--force", "--quiet", "-f", sources / "charmap", "-i", sources / "comma"]
        subprocess.run([*words, self.folder / "comma"], env={"PATH": os.environ["PATH"]}, check=False)
        self.addCleanup(locale.setlocale, locale.LC_NUMERIC, "C")
        with mock.patch.dict(os.environ, LOCPATH=str(self.folder)):
            locale.setlocale(locale.LC_NUMERIC, "comma")
        self.assertEqual(locale.str(0.5), "0,5")

    def test_a_decimal_comma_locale_changes_nothing(self):
        def everything():
            model = pfaff.loads(SPRING).replace({"x'": 0.125}, k="1.5^2")
            results = [
                model.simulate(1.5, every=0.25, csv=self.folder / "run.csv"),
                model.sweep("1.5", {"k": [0.5, 1.5], "x": pfaff.Normal(0.5, 0.25)}, samples=3, threads=2),
                model.stability(vary={"k": (-0.5, 1.25, 4)}),
            ]
            pictures = [(str(result), result.to_dict(), result.svg) for result in results]
            return (
                pictures,
                model.report(to=1.5).html,
                model.export("latex").equations,
                (self.folder / "run.csv").read_text(),
            )

        expected = everything()
        self.use_decimal_commas()
        self.assertTrue(everything() == expected)

    def test_an_fmu_keeps_the_decimal_point_in_its_hosts_locale(self):
        model = self.write("model.pf", f"{SPRING}force x = sqrt(0.75 - t)")
        self.succeed("export", model, "--as", "fmu", "--pilot", 0.5, "-o", "model.fmu", env=exported.QUICK_FMU)
        self.use_decimal_commas()
        fmu = exported.Fmu(self.folder / "model.fmu")
        fmu.start()
        with self.assertRaisesRegex(exported.Failure, r"at t = 0\.7"):
            fmu.run(1.0)
