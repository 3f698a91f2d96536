/* The mass matrix's part of the general solve. Private to it. */
#ifndef RUNTIME_GENERAL_MASS_H
#define RUNTIME_GENERAL_MASS_H

#include "runtime/general.h"

/* A number this small beside its terms is their rounding. Sizes count only the largest term of each sum. */
#define GENERAL_ROUNDING 1e-13

/* Fills L and the members down to lightest_speed. After a fault L is still regular. */
Fault general_factor_mass(General *general);

/* L^-T vector, in place. */
void general_divide_by_transposed_root(const General *general, double *vector);

static inline double *matrix_row(double *matrix, int width, int row)
{
    return matrix + (size_t)row * (size_t)width;
}

#endif
