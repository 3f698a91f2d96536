/* A mechanism's equations, as expressions:  M a = F + reaction,  A a = b,  and  T a = c  for its requirements. */
#ifndef EQUATIONS_EQUATIONS_H
#define EQUATIONS_EQUATIONS_H

#include "expr/derive.h"
#include "mechanism/mechanism.h"

typedef struct RowEquation {
    Expr position;          /* the residual of a position row, else zero */
    Expr speed;             /* its rate, or the residual of a speed row, else zero */
    Expr acceleration;      /* A a - b or T a - c, as it was differentiated, with a in VAR_ACCELERATION */
    SparseRow coefficients; /* the row of A or T, by speed */
    Expr target;            /* b, or c with the gains in it */
} RowEquation;

/* Derived once, in the mechanism's graph, and never changed. */
typedef struct Equations {
    const Mechanism *mechanism;
    Expr *position_rates;
    RowEquation *rows;       /* as Mechanism.rows */
    RowEquation *track_rows; /* as Mechanism.track_rows */
    struct FreeMotion *free_motion;
} Equations;

/* The reader has checked that rows are linear in the accelerations, and that the rates needed here exist. */
pf_status equations_derive(const Mechanism *mechanism, Equations *equations, pf_error *error);

/* Built only when asked for, since a long chain's M is dense. `graph` is a copy of the mechanism's. `lower` gets a
 * row of the lower triangle for each speed, and `force` an expression for each. */
pf_status equations_mass(const Equations *equations, Graph *graph, Arena *arena, SparseRow *lower, pf_error *error);
pf_status equations_force(const Equations *equations, Graph *graph, Expr *force, pf_error *error);

#endif
