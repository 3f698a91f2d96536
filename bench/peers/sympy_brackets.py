"""The growth vector of models/car.pf by symbolic brackets in SymPy. It prints JSON: `growth`, and the `seconds` of
processor time after the imports.

sympy_brackets.py TRAILERS

It is written for SymPy's speed. It is given the two allowed fields in closed form, never simplifies, brackets only the
fields that raised the rank, stops at full rank, and takes ranks in floating point at one point.
"""

import itertools
import json
import sys
import time

import numpy as np
import sympy

WHEELBASE, DRAWBAR = 2.5, 2.0
RANK_TOLERANCE = 1e-9  # of the largest singular value; the fields of this model are all of a size


def allowed_fields(q: sympy.Matrix) -> list[sympy.Matrix]:
    steer, headings = q[2], q[3:]
    drive = [sympy.cos(headings[0]), sympy.sin(headings[0]), 0, sympy.tan(steer) / WHEELBASE]
    speed = sympy.Integer(1)
    for ahead, heading in itertools.pairwise(headings):
        drive.append(speed * sympy.sin(ahead - heading) / DRAWBAR)
        speed *= sympy.cos(ahead - heading)
    return [sympy.eye(len(q))[:, 2], sympy.Matrix(drive)]


def growth_vector(trailers: int) -> list[int]:
    q = sympy.Matrix(sympy.symbols(f"q:{trailers + 4}"))
    point = dict(zip(q, map(sympy.Float, np.random.default_rng(1).uniform(-0.5, 0.5, len(q))), strict=True))
    span: list[list[float]] = []

    def raises_rank(field: sympy.Matrix) -> bool:
        values = [float(entry) for entry in field.xreplace(point)]
        singular = np.linalg.svd([*span, values], compute_uv=False)
        if singular[-1] <= RANK_TOLERANCE * singular[0]:
            return False
        span.append(values)
        return True

    generators = [(field, field.jacobian(q)) for field in allowed_fields(q)]
    level = [field for field, _ in generators if raises_rank(field)]
    growth = []
    while level:
        growth.append(len(span))
        newest, level = level, []
        for field in newest if len(span) < len(q) else []:
            slopes = field.jacobian(q)
            for generator, generator_slopes in generators:
                if len(span) < len(q) and raises_rank(bracket := slopes * generator - generator_slopes * field):
                    level.append(bracket)
    return growth


if __name__ == "__main__":
    start = time.process_time()
    ranks = growth_vector(int(sys.argv[1]))
    print(json.dumps({"growth": ranks, "seconds": time.process_time() - start}))
