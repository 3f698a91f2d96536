/* The Udwadia-Kalaba equation on plain arrays, for callers who have their own M, F, A and b. */
#ifndef PFAFF_SOLVER_H
#define PFAFF_SOLVER_H

#include "error.h"

typedef struct pf_solver pf_solver;

PF_API pf_status pf_solver_new(int speeds, int rows, pf_solver **solver, pf_error *error);
PF_API void pf_solver_free(pf_solver *solver);

/* Solves M a = F + reaction with A a = b, without allocating. Matrices are dense and by rows. M may be singular and
 * rows may be redundant; multipliers are then those of least norm. `reaction`, `multipliers` and `rank` may be NULL. */
PF_API pf_status pf_solve(pf_solver *solver, const double *M, const double *F, const double *A, const double *b,
                          double *acceleration, double *reaction, double *multipliers, int *rank, pf_error *error);

#endif
