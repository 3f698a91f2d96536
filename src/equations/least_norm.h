/* Of the multipliers that give one reaction, those of least norm. Private to src/equations. */
#ifndef EQUATIONS_LEAST_NORM_H
#define EQUATIONS_LEAST_NORM_H

#include "equations/probe.h"

/* The changes d with A'd = 0, one row at a time: d[row] is free, or else -column . d, over rows of later steps. */
typedef struct NullStep {
    int row;
    bool is_free;
    SparseRow column;
} NullStep;

/* Adds the d that leaves `multipliers` shortest. Rows with no step keep theirs. */
bool least_norm(Probe *probe, const NullStep *steps, int step_count, int row_count, Expr *multipliers);

#endif
