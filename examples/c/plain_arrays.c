/* Solves equations that you already have: M a = F + reaction, with A a = b.
 * Here they are Atwood's machine, and its one rope is written twice to show that rows may be redundant. */
#include <pfaff.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    const double m1 = 3, m2 = 2, g = 9.81;
    const double M[] = {m1, 0, 0, m2}; /* by rows; both coordinates point down */
    const double F[] = {m1 * g, m2 * g};
    const double A[] = {1, 1, 2, 2};
    const double b[] = {0, 0};

    pf_error error;
    pf_solver *solver = NULL;
    double acceleration[2], reaction[2];
    int rank;
    pf_status status = pf_solver_new(2, 2, &solver, &error);
    if (status == PF_OK)
        status = pf_solve(solver, M, F, A, b, acceleration, reaction, NULL, &rank, &error);
    pf_solver_free(solver);
    if (status != PF_OK) {
        fprintf(stderr, "%s\n", error.message);
        return EXIT_FAILURE;
    }

    printf("rank %d, acceleration %.6f, tension %.6f\n", rank, acceleration[0], -reaction[0]);
    int as_in_the_textbook = rank == 1 && fabs(acceleration[0] - g * (m1 - m2) / (m1 + m2)) <= 1e-12 &&
                             fabs(reaction[0] + 2 * g * m1 * m2 / (m1 + m2)) <= 1e-12;
    return as_in_the_textbook ? EXIT_SUCCESS : EXIT_FAILURE;
}
