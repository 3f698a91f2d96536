"""Pickles, threads, forks and Ctrl-C."""

import multiprocessing
import os
import pickle
import resource
import shutil
import signal
import tempfile
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import pfaff

SPRING = "param k = 1\ncoord x\nkinetic x'^2/2\npotential k*x^2/2\ninit x = 1"
FOREVER = 1e7  # minutes of work


def batch_of(model):
    return model.start().batch(np.ones((50_000, 1)), threads=2)[-1, 0]


class Pickles(unittest.TestCase):
    def test_a_model_carries_its_import_table_and_settings(self):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            shutil.copy("examples/arm.urdf", folder)
            (folder / "push.csv").write_text("t,f\n0,2\n1,4\n")
            text = 'import "arm.urdf"\ntable push = "push.csv" linear\nparam at = 0\noutput f = push.f(at)'
            (folder / "model.pf").write_text(text, encoding="utf-16")
            model = pfaff.load(folder / "model.pf").replace(at=0.25)
            self.assertRaisesRegex(pfaff.InputError, "would overwrite", model.simulate, 1, csv=folder / "push.csv")
        copy = pickle.loads(pickle.dumps(model))
        self.assertEqual((copy.eval()["f"], copy.text), (2.5, text))
        self.assertEqual(copy.names.coordinates, pfaff.load("examples/arm.urdf").names.coordinates)

    def test_a_urdf_keeps_its_base_and_gravity(self):
        falling = pickle.loads(pickle.dumps(pfaff.load("examples/arm.urdf", base="free", gravity=[0, 0, -3])))
        self.assertAlmostEqual(falling.eval()["base.z''"], -3, 12)

    def test_results_and_errors_survive(self):
        motion = pfaff.loads(SPRING).simulate(1)
        copy = pickle.loads(pickle.dumps(motion))
        assert_array_equal(copy["x"], motion["x"])
        self.assertEqual((repr(copy), copy.svg, copy.drift), (repr(motion), motion.svg, motion.drift))
        with self.assertRaises(pfaff.InputError) as caught:
            pfaff.loads("\n?")
        self.assertEqual(pickle.loads(pickle.dumps(caught.exception)).line, 2)

    def test_a_forked_child_runs_a_batch_after_its_parent_used_threads(self):
        model = pfaff.loads(SPRING).replace(k=3)
        self.assertEqual(batch_of(model), -3)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            self.assertEqual(pool.apply_async(batch_of, [model]).get(timeout=120), -3)


class Threads(unittest.TestCase):
    def test_threads_share_a_model(self):
        model = pfaff.loads(SPRING)
        with ThreadPoolExecutor(4) as pool:
            ends = list(pool.map(lambda w: model.replace(k=w * w).simulate(5).values["x"], range(16)))
        assert_allclose(ends, np.cos(5 * np.arange(16)), atol=1e-6)

    def test_threads_take_turns_on_a_workspace(self):
        now = pfaff.loads(SPRING).start()

        def work(x):
            return now.forward([x], [0])[0], now.batch(np.full((20_000, 1), x), threads=1 + x % 2)[-1, 0]

        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(work, range(100))), [(-x, -x) for x in range(100)])

    def test_a_child_does_not_wait_for_a_thread_that_the_fork_left_behind(self):
        now, is_busy, may_end = pfaff.loads(SPRING).start(), threading.Event(), threading.Event()

        def hold(_):
            is_busy.set()
            may_end.wait()

        with ThreadPoolExecutor(1) as pool:
            pool.submit(now.simulate, 1, controller=hold, control_period=1)
            is_busy.wait()
            child = multiprocessing.get_context("fork").Process(
                target=self.assertRaisesRegex, args=(RuntimeError, "was forked", now.step, 0.1), daemon=True
            )
            child.start()
            may_end.set()
        child.join(120)
        self.assertEqual(child.exitcode, 0)


class Interrupts(unittest.TestCase):
    """Each call would outlast the test, and the signal comes from a thread that needs the GIL to send it."""

    def interrupt(self, call):
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        with self.assertRaises(KeyboardInterrupt):
            threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
            call()

    def test_ctrl_c_stops_a_run_and_leaves_the_workspace_usable(self):
        now = pfaff.loads(SPRING).start()
        self.interrupt(lambda: now.advance(FOREVER))
        self.interrupt(lambda: now.simulate(FOREVER, every=FOREVER))
        self.assertEqual(now["x''"], -now["x"])

    def test_ctrl_c_stops_a_sweep(self):
        self.interrupt(lambda: pfaff.loads(SPRING).sweep(FOREVER, {"k": range(1, 20)}))

    def test_ctrl_c_stops_a_compiler(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "cc").write_text("sleep 1000")
        with mock.patch.dict(os.environ, CC=f"sh {folder}/cc", TMPDIR=str(folder)):
            self.interrupt(lambda: pfaff.loads(SPRING).export("fmu", folder / "m.fmu"))
        self.assertEqual(os.listdir(folder), ["cc"])

    def test_a_sweep_to_a_file_goes_on_where_it_was_stopped(self):
        """A limit on file size stops it, and must not end the interpreter even if that has not ignored the signal."""
        path = Path(self.enterContext(tempfile.TemporaryDirectory())) / "runs.csv"
        w = np.linspace(1, 2, 500)
        sweep = partial(pfaff.loads(SPRING).sweep, vary={"k": w * w}, csv=path)
        self.addCleanup(signal.signal, signal.SIGXFSZ, signal.signal(signal.SIGXFSZ, signal.SIG_DFL))
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        for restart in (False, True):
            resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, before[1]))
            try:
                self.assertRaisesRegex(pfaff.WriteError, "finished runs are kept", sweep, 1)
            finally:
                resource.setrlimit(resource.RLIMIT_FSIZE, before)
            self.assertRaisesRegex(pfaff.InputError, "unfinished sweep", sweep, 2)
            done = sweep(1, restart=restart)
            self.assertEqual(done.resumed == 0, restart)
            assert_allclose(done["x"], np.cos(w), atol=1e-8)

    def test_progress_is_told_and_may_stop_a_run(self):
        def stop(fraction):
            raise TimeoutError(fraction)

        with self.assertRaises(TimeoutError) as caught:
            pfaff.loads(SPRING).simulate(FOREVER, every=FOREVER, progress=stop)
        self.assertTrue(0 <= caught.exception.args[0] < 1)
