/* pf_solve on Atwood's machine: a = g (m1 - m2)/(m1 + m2), and the tension is 2 m1 m2 g/(m1 + m2). */
#include "support/running.h"

#include <pfaff.h>

#include <cmocka.h>
#include <string.h>

typedef struct Solved {
    double acceleration[3], reaction[3], multipliers[3];
    int rank;
    pf_error error;
} Solved;

static pf_status solve(const double M[9], const double F[3], const double A[9], const double b[3], Solved *solved)
{
    pf_solver *solver = NULL;
    assert_int_equal(pf_solver_new(3, 3, &solver, NULL), PF_OK);
    pf_status status = pf_solve(solver, M, F, A, b, solved->acceleration, solved->reaction, solved->multipliers,
                                &solved->rank, &solved->error);
    pf_solver_free(solver);
    return status;
}

/* The third speed is a massless pulley. */
static const double MASS[9] = {3, 0, 0, 0, 1, 0, 0, 0, 0}, WEIGHT[3] = {30, 10, 0};

static void singular_mass_and_redundant_rows_have_one_answer(void **state)
{
    (void)state;
    Solved solved;
    assert_int_equal(solve(MASS, WEIGHT, (double[]){1, 1, 0, 2, 2, 0, 1e-7, 0, -1e-8}, (double[3]){0}, &solved), PF_OK);
    assert_int_equal(solved.rank, 2);
    assert_near(solved.acceleration[0], 5, 1e-14, "the fall");
    assert_near(solved.acceleration[2], 50, 1e-14, "the pulley");
    assert_near(solved.reaction[1], -15, 1e-14, "the tension");
    assert_near(solved.multipliers[1], -6, 1e-14, "two fifths of it");
}

static void what_has_no_answer_is_named(void **state)
{
    (void)state;
    Solved solved;
    assert_int_equal(solve(MASS, WEIGHT, (double[9]){1, 1}, (double[3]){0}, &solved), PF_NO_ANSWER);
    assert_non_null(strstr(solved.error.message, "speeds 2 "));
    assert_int_equal(
        solve(MASS, WEIGHT, (double[]){1, 1, 0, 0, 0, 1, 1e-9, 1e-9, 0}, (double[]){1, 0, 1.001e-9}, &solved),
        PF_NO_ANSWER);
    assert_non_null(strstr(solved.error.message, "rows 0, 2 "));
    assert_int_equal(solve((double[]){1, 2, 0, 2, 1, 0, 0, 0, 1}, WEIGHT, (double[9]){0}, (double[3]){0}, &solved),
                     PF_NO_ANSWER);
    assert_non_null(strstr(solved.error.message, "negative"));
    assert_int_equal(solve((double[]){1, 0.5, 0, 0, 1, 0, 0, 0, 1}, WEIGHT, (double[9]){0}, (double[3]){0}, &solved),
                     PF_BAD_INPUT);
}

/* With g = 3 x, the force 0.7 on g moves the mass 2 at 2.1/2. */
static void a_force_on_a_tiny_mass_keeps_its_digits(void **state)
{
    (void)state;
    Solved solved;
    assert_int_equal(solve((double[]){2, 0, 0, 0, 1.3e-15, 0, 0, 0, 1}, (double[]){0, 0.7, 0}, (double[9]){-3, 1},
                           (double[3]){0}, &solved),
                     PF_OK);
    assert_near(solved.acceleration[1], 3.15, 1e-13, "g''");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(singular_mass_and_redundant_rows_have_one_answer),
        cmocka_unit_test(what_has_no_answer_is_named),
        cmocka_unit_test(a_force_on_a_tiny_mass_keeps_its_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
