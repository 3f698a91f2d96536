/* Sparse L D L' of a mass and its rows, written as expressions. Private to src/equations.
 *
 *   [ M  A' ] [  x      ]   [ F ]
 *   [ A  0  ] [ -lambda ] = [ b ]
 *
 * Its nodes are the speeds, then the rows. A row waits for its own speeds, and then its pivot is zero exactly when it
 * depends on the rows before it. With all speeds first this is the range-space method, A M^-1 A'; where M couples a
 * long chain, speeds and rows take turns, and nothing dense is formed. */
#ifndef EQUATIONS_SADDLE_H
#define EQUATIONS_SADDLE_H

#include "equations/probe.h"

typedef struct SaddleRow {
    SparseRow coefficients;

    /* The square of its terms' size in the metric M^-1 is blur times its own square, or times `whole` if that is more.
     */
    double blur, whole;
    bool vanishes; /* at this state, so it is dropped whatever its pivot */
} SaddleRow;

typedef struct SaddleSystem {
    int speed_count, row_count;
    const SparseRow *mass;      /* the lower triangle */
    const Expr *inverse_pivots; /* nonzero for a speed that is factored already, and has no entry in `mass` */
    const SaddleRow *rows;
} SaddleSystem;

typedef struct Pivot {
    int node;
    Expr inverse;     /* zero for a row that was dropped */
    SparseRow column; /* of L, by node, in no order */
} Pivot;

typedef struct Saddle {
    int speed_count, size;
    Pivot *pivots; /* in order */
    bool *kept;    /* by row */

    /* Sums of each pivot's diagonal, before its own kind was eliminated, over the pivot. The first is not finite
     * when a pivot is not positive. */
    Expr mass_condition, row_condition;

    /* L says how each dropped row depends on those kept, for as long as this is zero or rounding. */
    Expr stray_ties;
} Saddle;

bool saddle_factor(Probe *probe, const SaddleSystem *system, Saddle *saddle);

/* Turns (F, b) into (x, -lambda). `sizes`, unless NULL, gets the size of the last terms of each x. */
void saddle_solve(const Saddle *saddle, Graph *graph, Expr *values, Expr *sizes);

#endif
