/* Sums over a mechanism, against closed forms, and the names of its results. */
#include "support/written.h"

#include <cmocka.h>
#include <math.h>

/* A rod of mass 2 with its centre 3 from a pivot: J = 0.5 + 2*3^2. */
static void a_pendulum_has_its_textbook_totals(void **unused)
{
    (void)unused;
    Written model;
    written_open(&model, "coord a\ngravity [0, -10, 0]\npotential a^2\n"
                         "body rod(mass = 2, inertia = 0.5, center = rotz(a)*[3, 0, 0], rotation = rotz(a))\n"
                         "body pivot(mass = 4, center = [0, 0, 0])");
    written_set(&model, "a a'", (double[]){0.4, 1.5});
    assert_calculates(&model, "energy()", 18.5 * 1.5 * 1.5 / 2 + 60 * sin(0.4) + 0.16);
    assert_calculates(&model, "angular_momentum()[3]", 18.5 * 1.5);
    assert_calculates(&model, "momentum()[2]", 6 * 1.5 * cos(0.4));
    assert_calculates(&model, "mass_center()[1]", cos(0.4));
    written_close(&model);
}

/* Jacobi's integral of a bead on a wire that turns at w: m (r'^2 - w^2 r^2)/2, which is not T. */
static void the_energy_of_a_driven_body_is_jacobis_integral(void **unused)
{
    (void)unused;
    const char *const texts[] = {"coord r\nbody bead(mass = 2, center = rotz(3*t)*[r, 0, 0])",
                                 "coord r\nkinetic r'^2 + 9*r^2\nlagrangian 5*r*r'"};
    for (int i = 0; i < 2; i++) {
        Written model;
        written_open(&model, texts[i]);
        written_set(&model, "t r r'", (double[]){0.3, 2, 5});
        assert_calculates(&model, "energy()", 25 - 36);
        written_close(&model);
    }
}

static void names_follow_the_one_scheme(void **unused)
{
    (void)unused;
    static const char *const EXPECTED[KIND_COUNT][8] = {
        [PF_TIME] = {"t"},
        [PF_COORDINATE] = {"q[1]", "R.w", "R.x", "R.y", "R.z"},
        [PF_SPEED] = {"q[1]'", "R.wx", "R.wy", "R.wz"},
        [PF_STATE] = {"z"},
        [PF_PARAMETER] = {"m", "g[1]", "g[2]"},
        [PF_INPUT] = {"a b"},
        [PF_ENABLED] = {"enabled.c", "enabled.line 8 (i = 1)", "enabled.line 8 (i = 2)", "enabled.go"},
        [PF_ACCELERATION] = {"q[1]''", "R.wx'", "R.wy'", "R.wz'"},
        [PF_REACTION] = {"reaction.q[1]", "reaction.R.wx", "reaction.R.wy", "reaction.R.wz"},
        [PF_CONTROL] = {"control.q[1]", "control.R.wx", "control.R.wy", "control.R.wz"},
        [PF_MULTIPLIER] = {"multiplier.c[1]", "multiplier.c[2]", "multiplier.line 8 (i = 1)",
                           "multiplier.line 8 (i = 2)"},
        [PF_OUTPUT] = {"m", "v[1]", "A[1,1]", "A[1,2]", "p[7][1]"}};
    Written model;
    written_open(&model, "coord q[1]\nattitude R\nstate z\nparam m = 1, g = [1, 2]\ninput `a b` = t\n"
                         "constraint c: [R.wx, R.wy] = 0\nfor i in 1..2\nconstraint q[1] = 0\nend\n"
                         "track go: R.wz = 1\noutput m = m, v = [z], A = [[1, 2]], p[7] = [1]");
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        int count = 0;
        while (EXPECTED[kind][count])
            count++;
        assert_int_equal(model.mechanism.name_counts[kind], count);
        for (int i = 0; i < count; i++)
            assert_string_equal(model.mechanism.names[kind][i], EXPECTED[kind][i]);
    }
    assert_int_equal(names_find(&model.mechanism.name_table, "R.wy'"), 2 * KIND_COUNT + PF_ACCELERATION);
    assert_int_equal(names_find(&model.mechanism.name_table, "m"), PF_PARAMETER);
    assert_string_equal(mechanism_speed_label(&model.mechanism, 0), "q[1]");
    assert_string_equal(mechanism_speed_label(&model.mechanism, 3), "R.wz");
    written_close(&model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pendulum_has_its_textbook_totals),
        cmocka_unit_test(the_energy_of_a_driven_body_is_jacobis_integral),
        cmocka_unit_test(names_follow_the_one_scheme),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
