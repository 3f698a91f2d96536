"""Sweeps that are stopped, killed or shared among MPI ranks. The expected file is that of one undisturbed thread."""

import os
import resource
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

from program import PROGRAM, ROOT, SECONDS, ProgramTest, parse, run

DISC = (ROOT / "examples" / "rolling_disc.pf").read_text()
RUNS = 1200
# A mass below zero fails its run.
SWEEP = [
    "sweep",
    "disc.pf",
    "--to",
    "20",
    "--vary",
    "lean=uniform(0.1,0.4)",
    "--vary",
    "m=normal(0.5,0.3)",
    "--samples",
    str(RUNS),
    "-o",
    "runs.csv",
]
FIRST_RUNS = 20000  # bytes of the journal

HAS_MPI = shutil.which("mpirun") and (Path(PROGRAM).parent / "pfaff_mpi.so").exists()
# Shared memory and loopback alone. MPI's own leaks are not ours to find.
LOCAL = ["--mca", "pml", "ob1", "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"]
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", *LOCAL]
MPI_ENVIRONMENT = {**os.environ, "LSAN_OPTIONS": "detect_leaks=0"}


class LongSweep(ProgramTest):
    whole = None

    def setUp(self):
        super().setUp()
        self.write("disc.pf", DISC)
        self.rows, self.partial, self.journal = (self.folder / f"runs.csv{end}" for end in ("", ".partial", ".resume"))
        LongSweep.whole = LongSweep.whole or self.succeed(*SWEEP[:-1], "-", "--threads", 1).stdout

    def under_way(self, command, **options):
        """A process that has finished some runs. The interpreter is slow enough that it has not finished all."""
        pipe = subprocess.PIPE
        process = subprocess.Popen(
            [*command, "--backend", "portable"], cwd=self.folder, stdout=pipe, stderr=pipe, text=True, **options
        )
        self.addCleanup(process.kill)
        deadline = time.monotonic() + SECONDS
        while not (self.journal.exists() and self.journal.stat().st_size > FIRST_RUNS):
            self.assertIsNone(process.poll())
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.002)
        return process

    def stop(self, number):
        process = self.under_way([PROGRAM, *SWEEP, "--threads", "2"])
        process.send_signal(number)
        errors = process.communicate(timeout=SECONDS)[1]
        self.assertEqual(process.returncode, -number)
        self.assertFalse(self.rows.exists())
        return errors

    def assert_whole(self):
        self.assertEqual(self.rows.read_text(), self.whole)
        self.assertEqual(self.files(), ["disc.pf", "runs.csv"])

    def assert_resumes(self):
        answer = self.answer(*SWEEP, "--threads", 3)
        self.assertTrue(0 < answer["resumed"] < RUNS)
        self.assert_whole()
        return answer


class ResumeTest(LongSweep):
    def test_after_ctrl_c_it_goes_on_to_the_same_answer(self):
        self.assertIn("repeat the sweep", self.stop(signal.SIGINT))
        self.assertTrue(self.whole.startswith(self.partial.read_text()))
        written = self.partial.read_text().count("\n") - 1
        resumed = self.assert_resumes()
        self.assertGreaterEqual(resumed["resumed"], written)
        fresh = self.answer(*SWEEP)
        self.assertEqual(fresh["resumed"], 0)
        for key in ("runs", "statistics", "failures"):
            self.assertEqual(resumed[key], fresh[key])

    def test_after_kill_9_it_goes_on(self):
        self.stop(signal.SIGKILL)
        self.assert_resumes()

    def test_a_torn_or_damaged_journal_is_used_as_far_as_it_is_sound(self):
        self.stop(signal.SIGKILL)
        kept = self.journal.read_bytes()
        middle = len(kept) // 2
        for damaged in (kept[:-5], kept + bytes(300), kept[:middle] + bytes([kept[middle] ^ 1]) + kept[middle + 1 :]):
            self.journal.write_bytes(damaged)
            self.assert_resumes()

    def test_another_sweep_is_refused_until_it_restarts(self):
        self.stop(signal.SIGTERM)
        kept = self.journal.read_bytes(), self.partial.read_bytes()
        for change in (
            ["--seed", 1],
            ["--tol", 1e-8],
            ["--set", "r=0.21"],
            ["--set", "roll'=8"],
            ["--to", 19],
            ["--extra", "multipliers"],
        ):
            self.refuse(2, "other settings", *SWEEP, *change)
        self.write("disc.pf", DISC.replace("9.81", "9.8"))
        self.refuse(2, "another text of the model", *SWEEP)
        self.assertEqual((self.journal.read_bytes(), self.partial.read_bytes()), kept)
        self.assertEqual(self.answer(*SWEEP, "--restart")["resumed"], 0)

    def test_a_file_that_is_no_journal_is_left_alone(self):
        self.journal.write_text("my notes")
        self.refuse(2, "not a sweep's journal", *SWEEP, "--restart")
        self.assertEqual(self.journal.read_text(), "my notes")

    def test_two_sweeps_cannot_share_a_file(self):
        process = self.under_way([PROGRAM, *SWEEP])
        process.send_signal(signal.SIGSTOP)
        self.refuse(2, "another sweep is running", *SWEEP)
        process.kill()
        process.communicate()

    def test_a_full_disk_loses_nothing_that_was_written(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100000, 100000))

        self.refuse(2, "cannot write", *SWEEP, preexec_fn=limit)
        self.assertFalse(self.rows.exists())
        self.assert_resumes()


@unittest.skipUnless(HAS_MPI, "needs Open MPI")
class RanksTest(LongSweep):
    def mpirun(self, *words):
        command = [*MPIRUN, *map(str, words)]
        return subprocess.run(
            command, cwd=self.folder, env=MPI_ENVIRONMENT, capture_output=True, text=True, timeout=SECONDS, check=False
        )

    def test_rows_are_the_same_bits_for_any_ranks(self):
        for ranks, threads in ((2, 1), (3, 2)):
            done = self.mpirun("-n", ranks, PROGRAM, *SWEEP, "--threads", threads, "--json")
            self.assertEqual(done.returncode, 0, done.stderr)
            answer = parse(done.stdout)
            self.assertEqual(len(answer["runs_by_rank"]), ranks)
            self.assertEqual(sum(answer["runs_by_rank"]), RUNS)
            self.assertGreater(min(answer["runs_by_rank"]), 0)
            self.assert_whole()

    def test_more_ranks_than_runs(self):
        done = self.mpirun("-n", 3, PROGRAM, "sweep", "disc.pf", "--to", 1, "--vary", "m=1", "--json")
        self.assertEqual(len(parse(done.stdout)["runs"]), 1)

    def test_a_rank_with_other_settings_is_refused(self):
        done = self.mpirun("-n", 1, PROGRAM, *SWEEP, ":", "-n", 1, PROGRAM, *SWEEP, "--set", "r=0.3")
        self.assertEqual(done.returncode, 2)
        self.assertIn("rank 1 has another model, other files or other options", done.stderr)
        self.assertFalse(self.rows.exists())

    def test_a_fault_on_any_rank_is_told_once(self):
        table = ["sweep", "disc.pf", "--to", 1, "--table"]
        self.write("good.csv", "m\n1\n2\n")
        for first, second in (("absent.csv", "absent.csv"), ("good.csv", "absent.csv")):
            done = self.mpirun("-n", 1, PROGRAM, *table, first, ":", "-n", 1, PROGRAM, *table, second)
            self.assertEqual((done.returncode, done.stderr.count("absent.csv")), (2, 1), done.stderr)

    def test_after_a_rank_is_killed_one_process_goes_on(self):
        process = self.under_way([*MPIRUN, "-n", "2", PROGRAM, *SWEEP], env=MPI_ENVIRONMENT)
        ranks = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        os.kill(int(ranks[-1]), signal.SIGKILL)
        process.communicate(timeout=SECONDS)
        self.assertNotEqual(process.returncode, 0)
        self.assertFalse(self.rows.exists())
        self.assert_resumes()

    def test_a_plain_sweep_does_not_load_mpi(self):
        done = run(*SWEEP[:4], "--vary", "m=1", cwd=self.folder, env={**os.environ, "LD_DEBUG": "files"})
        self.assertIn("libc.so", done.stderr)
        self.assertNotIn("libmpi", done.stderr)
