"""Pinocchio's aba, traced by CasADi and compiled. Usage: casadi_generate.py URDF fixed|free LIBRARY

Prints the seconds from the URDF to the library, leaving out Python's imports.
"""

import subprocess
import sys
import time
from pathlib import Path

import casadi
import pinocchio
import pinocchio.casadi as symbolic


def main(urdf: str, base: str, library: Path) -> None:
    start = time.perf_counter()
    root = [pinocchio.JointModelFreeFlyer()] if base == "free" else []
    model = symbolic.Model(pinocchio.buildModelFromUrdf(urdf, *root))
    state = [casadi.SX.sym(name, size) for name, size in (("q", model.nq), ("v", model.nv), ("torques", model.nv))]
    # The local convention needs fewer operations than the world's.
    acceleration = symbolic.aba(model, model.createData(), *state, pinocchio.Convention.LOCAL)
    generator = casadi.CodeGenerator(library.stem)
    generator.add(casadi.Function("aba", state, [acceleration], {"cse": True}))
    source = generator.generate(f"{library.parent}/")
    subprocess.run(["gcc", "-O2", "-march=native", "-shared", "-fPIC", source, "-o", library, "-lm"], check=True)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
