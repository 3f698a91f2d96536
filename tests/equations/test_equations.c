/* M, F, A and b against closed forms, and bodies against their Lagrangian. */
#include "equations/rig.h"

static const double EXACT = 1e-13;

/* m (r'' - r phi'^2) = 0  and  m (r^2 phi'' + 2 r r' phi') = 0, however the particle is written. */
static void a_particle_in_polar_coordinates_has_the_textbook_terms(void **state)
{
    (void)state;
    const char *models[] = {"coord r, phi\nkinetic 2*(r'^2 + r^2*phi'^2)/2",
                            "coord r, phi\nbody p(mass = 2, center = r*[cos(phi), sin(phi), 0])",
                            "coord r, phi\nmass [[2, 0], [0, 2*r^2]]\nforce r = 2*r*phi'^2, phi = -4*r*r'*phi'"};
    for (int k = 0; k < 3; k++) {
        Rig rig;
        rig_open(&rig, models[k]);
        rig_set(&rig, (double[]){1.5, 0.4}, (double[]){0.3, -0.7});
        const double *mass = rig_mass(&rig), *force = rig_force(&rig);
        assert_within(mass[0], 2, EXACT);
        assert_within(mass[1], 0, EXACT);
        assert_within(mass[3], 2 * 1.5 * 1.5, EXACT);
        assert_within(force[0], 2 * 1.5 * 0.49, EXACT);
        assert_within(force[1], 4 * 1.5 * 0.3 * 0.7, EXACT);
        rig_close(&rig);
    }
}

/* With c the mass beyond both links:  M[i][j] = c l^2 cos(qi - qj),  F[i] = -sum of c l^2 sin(qi - qj) qj'^2 - weight.
 */
static void a_long_pendulum_has_its_closed_form(void **state)
{
    (void)state;
    Rig rig;
    Draws draws = {1};
    rig_open(&rig, "const N = 30\ncoord q[N]\ngravity [0, -10, 0]\nlet p[0] = [0, 0, 0]\nfor i in 1..N\n"
                   "let p[i] = p[i - 1] + 0.5*[sin(q[i]), -cos(q[i]), 0]\nbody b[i](mass = 1, center = p[i])\nend");
    rig_shake(&rig, &draws, 1);
    const double *mass = rig_mass(&rig), *force = rig_force(&rig);
    for (int i = 0; i < rig.n; i++) {
        double expected = -(rig.n - i) * 10 * 0.5 * sin(rig.q[i]);
        for (int j = 0; j < rig.n; j++) {
            double carried = 0.25 * (rig.n - (i > j ? i : j));
            assert_within(mass[i * rig.n + j], carried * cos(rig.q[i] - rig.q[j]), EXACT);
            expected -= carried * sin(rig.q[i] - rig.q[j]) * rig.u[j] * rig.u[j];
        }
        assert_within(force[i], expected, 1e-12);
    }
    rig_close(&rig);
}

/* Newton-Euler projection against Euler-Poincare: the two share no formula. */
static void a_body_and_its_lagrangian_give_the_same_terms(void **state)
{
    (void)state;
    const char *pose = "coord x, a\nattitude R\nlet Q = rotx(t)*R*roty(a)\nlet c = [x, sin(t), 0] + Q*[0.1, 0.2, 0.5]\n"
                       "let J = [[2, 0.1, 0.2], [0.1, 3, -0.3], [0.2, -0.3, 4]]\nlet w = transpose(Q)*angvel(Q)\n";
    const char *inertias[] = {"gravity [1, 0, -9]\nbody b(mass = 3, inertia = J, center = c, rotation = Q)",
                              "lagrangian 3*dot(c', c')/2 + dot(w, J*w)/2 + 3*dot([1, 0, -9], c)"};
    Rig rigs[2];
    for (int k = 0; k < 2; k++) {
        Arena arena = {0};
        Draws draws = {2};
        rig_open(&rigs[k], arena_printf(&arena, "%s%s", pose, inertias[k]));
        rig_shake(&rigs[k], &draws, 1);
        arena_free(&arena);
    }
    const double *masses[] = {rig_mass(&rigs[0]), rig_mass(&rigs[1])};
    const double *forces[] = {rig_force(&rigs[0]), rig_force(&rigs[1])};
    for (int i = 0; i < 25; i++)
        assert_within(masses[0][i], masses[1][i], EXACT);
    for (int i = 0; i < 5; i++)
        assert_within(forces[0][i], forces[1][i], EXACT);
    rig_close(&rigs[0]);
    rig_close(&rigs[1]);
}

/* Euler:  I1 w1' = (I2 - I3) w2 w3,  and so on round. */
static void a_free_top_obeys_eulers_equations(void **state)
{
    (void)state;
    Rig rig;
    rig_open(&rig, "attitude R\nbody top(mass = 1, inertia = diag(2, 3, 5), center = [0, 0, 0], rotation = R)");
    rig_set(&rig, NULL, (double[]){2, 3, 5});
    const double *force = rig_force(&rig);
    assert_within(force[0], (3 - 5) * 3 * 5, EXACT);
    assert_within(force[1], (5 - 2) * 5 * 2, EXACT);
    assert_within(force[2], (2 - 3) * 2 * 3, EXACT);
    rig_close(&rig);
}

/* The longitudinal mass is m gamma^3, and gamma = 1.25 at 0.6 c. */
static void a_relativistic_mass_depends_on_the_speed(void **state)
{
    (void)state;
    Rig rig;
    rig_open(&rig, "coord x\nlagrangian -2*sqrt(1 - x'^2)");
    rig_set(&rig, NULL, (double[]){0.6});
    assert_within(rig_mass(&rig)[0], 2 * 1.25 * 1.25 * 1.25, EXACT);
    rig_close(&rig);
}

static void loads_and_dissipation_act_through_their_velocities(void **state)
{
    (void)state;
    Rig rig;
    rig_open(&rig, "coord a\nkinetic a'^2/2\nforce [0, 3, 0] at 2*[cos(a), sin(a), 0]\ntorque [0, 0, 5] on rotz(2*a)\n"
                   "dissipation 7*a'^2/2");
    rig_set(&rig, (double[]){0.3}, (double[]){1.1});
    assert_within(rig_force(&rig)[0], 6 * cos(0.3) + 10 - 7 * 1.1, EXACT);
    rig_close(&rig);
}

static void assert_same(const double *actual, const double *expected, int count)
{
    for (int i = 0; i < count; i++)
        assert_within(actual[i], expected[i], EXACT);
}

static void rows_are_differentiated_from_their_level(void **state)
{
    (void)state;
    Rig rig;
    rig_open(&rig, "coord x, y\nkinetic (x'^2 + y'^2)/2\nconstraint x^2 + y^2 = t^2\nconstraint x'*y' = x\n"
                   "constraint y*x'' + y'' = x'\ntrack a(kp = 3, kd = 5): x = 1\ntrack b(kd = 7): y' = x");
    rig_set(&rig, (double[]){2, 3}, (double[]){5, 7});
    assert_same(rig_rows(&rig, rig.equations.rows, 3), (double[]){4, 6, 7, 5, 3, 1}, 6);
    assert_same(rig_targets(&rig, rig.equations.rows, 3), (double[]){2 - 2 * 25 - 2 * 49, 5, 5}, 3);
    assert_same(rig_rows(&rig, rig.equations.track_rows, 2), (double[]){1, 0, 0, 1}, 4);
    assert_same(rig_targets(&rig, rig.equations.track_rows, 2), (double[]){-5 * 5 - 3 * (2 - 1), 5 - 7 * (7 - 2)}, 2);
    assert_within(rig_value(&rig, rig.equations.rows[0].position), 13, EXACT);
    assert_within(rig_value(&rig, rig.equations.rows[0].speed), 2 * 2 * 5 + 2 * 3 * 7, EXACT);
    assert_int_equal(rig.equations.rows[1].position, EXPR_ZERO);
    assert_int_equal(rig.equations.rows[2].speed, EXPR_ZERO);
    rig_close(&rig);
}

/* x' = z with z' = 2 y' is the row x'' = 2 y', and x = z is x'' - 2 y'' = 0. */
static void a_state_brings_its_rate_into_a_row(void **state)
{
    (void)state;
    Rig rig;
    rig_open(&rig, "coord x, y\nstate z\nrate z = 2*y'\nkinetic (x'^2 + y'^2)/2\nconstraint x' = z\nconstraint x = z");
    rig_set(&rig, NULL, (double[]){0, 3});
    assert_same(rig_rows(&rig, rig.equations.rows, 2), (double[]){1, 0, 1, -2}, 4);
    assert_same(rig_targets(&rig, rig.equations.rows, 2), (double[]){6, 0}, 2);
    rig_close(&rig);
}

/* A disc's contact point slips at x' - r roll' cos(yaw) along x, whatever its roll, and never along z. */
static void what_cancels_leaves_the_rows_and_the_mass(void **state)
{
    (void)state;
    Rig rig;
    rig_open(&rig, "coord x, y, yaw, lean, roll\nlet plane = rotz(yaw)*rotx(lean)\n"
                   "body d(mass = 1, inertia = diag(1, 2, 1), center = [x, y, 0] + plane*[0, 0, 0.3],\n"
                   "rotation = plane*roty(roll))\nconstraint velocity(d, [x, y, 0]) = 0");
    rig_set(&rig, (double[]){0, 0, 0.4, 0.5, NAN}, (double[]){1, 2, 3, 4, 5});
    assert_int_equal(rig.equations.rows[2].speed, EXPR_ZERO);
    assert_within(rig_value(&rig, rig.equations.rows[0].speed), 1 - 0.3 * 5 * cos(0.4), EXACT);
    const double *mass = rig_mass(&rig);
    assert_within(mass[4 * 5 + 2], 2 * sin(0.5), EXACT);
    assert_within(mass[3 * 5 + 3], 1 + 0.09, EXACT);
    assert_within(rig_force(&rig)[4], -2 * 3 * 4 * cos(0.5), EXACT);
    rig_close(&rig);
}

/* Each of these looks like zero at most states, or to most tolerances. */
static void what_only_nearly_cancels_stays(void **state)
{
    (void)state;
    const char *factors[] = {"exp(-(x - 100)^2)", "cos(1e-9*x) - 1",        "sin(x)^2 + (1 + 2^-52)*cos(x)^2 - 1",
                             "abs(x) - x",        "sin(x)*(1 + x^2) - 2*x", "sqrt(x^2) + x"};
    for (int k = 0; k < 6; k++) {
        Arena arena = {0};
        Rig rig;
        rig_open(&rig, arena_printf(&arena, "coord x, y\nconstraint (%s)*y' = 0", factors[k]));
        assert_int_equal(rig.equations.rows[0].speed, rig.model.mechanism.rows.items[0].residual);
        rig_close(&rig);
        arena_free(&arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_particle_in_polar_coordinates_has_the_textbook_terms),
                                       cmocka_unit_test(a_long_pendulum_has_its_closed_form),
                                       cmocka_unit_test(a_body_and_its_lagrangian_give_the_same_terms),
                                       cmocka_unit_test(a_free_top_obeys_eulers_equations),
                                       cmocka_unit_test(a_relativistic_mass_depends_on_the_speed),
                                       cmocka_unit_test(loads_and_dissipation_act_through_their_velocities),
                                       cmocka_unit_test(rows_are_differentiated_from_their_level),
                                       cmocka_unit_test(a_state_brings_its_rate_into_a_row),
                                       cmocka_unit_test(what_cancels_leaves_the_rows_and_the_mass),
                                       cmocka_unit_test(what_only_nearly_cancels_stays)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
