/* The null-space step: rows with a steady pivot are solved for one speed each, so that x = x0 + Z y.
 *
 * A pivot is steady when it has the same value in every state, as that of x' in a wheel's rolling. It never has to be
 * chosen again as the mechanism turns. Z and x0 are found by sweeps through the rows' own expressions, and not from A,
 * so a train of n trailers takes n operations and not n^2. Private to src/equations. */
#ifndef EQUATIONS_REDUCTION_H
#define EQUATIONS_REDUCTION_H

#include "equations/probe.h"

typedef struct SolvedRow {
    int row, speed;
    Expr inverse; /* of the pivot */
} SolvedRow;

typedef struct Reduction {
    int count;
    SolvedRow *solved; /* each holds no speed that a later one is solved for */
    bool *is_solved;   /* by row */
    SparseRow *basis;  /* Z by speed; its columns are the speeds that stay free */
    ProbedRow *rows;   /* A Z by row; empty for those solved */
    Expr condition;    /* large when a pivot has shrunk after all */
} Reduction;

/* Leaves `count` 0 when the step would gain nothing. */
bool reduction_choose(Probe *probe, const ProbedRow *rows, int count, Reduction *reduction);

/* Fills x0, and gives b - A x0 in `targets`, by row. With `is_motion`, b is the rows' own; else it is in `targets`. */
void reduction_particular(Probe *probe, const Reduction *reduction, const ProbedRow *rows, int count, bool is_motion,
                          Expr *targets, Expr *particular);

#endif
