/* Finds the variables and constants that cancel out of expressions, as a wheel's angle does from its velocity and its
 * energy. Folding cannot see that, since it takes sin^2 + cos^2 = 1 or R R' = 1 spread over many nodes.
 *
 * The test is exact, and no tolerance enters: expressions are evaluated at a scattered point of two finite fields,
 * where angles lie on the unit circle and attitudes on the unit sphere. Different polynomials of degree d agree there
 * with a chance of (d/2^32)^2. Other functions count as unknown ones, so identities among them are missed, and none is
 * invented. Private to src/equations. */
#ifndef EQUATIONS_IDENTITIES_H
#define EQUATIONS_IDENTITIES_H

#include "mechanism/mechanism.h"

/* Start from its first two members. A failure is the arena's or the graph's. */
typedef struct Identities {
    const Mechanism *mechanism;
    Arena *arena;
    struct Trial *trials; /* by node */
    int capacity;
} Identities;

/* The same function, with zero put for each position, parameter and constant that it does not depend on. */
Expr without_what_cancels(Identities *identities, Expr e);

/* Puts zero, in each of `exprs`, for the positions that `witness` does not depend on. */
void drop_idle_positions(Identities *identities, Expr witness, Expr *exprs, int count);

#endif
