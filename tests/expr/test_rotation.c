/* Spins that are composed factor by factor, against R^T R' from the elements; rotation vectors, against the axis and
 * angle that made the rotation. */
#include "expr/derive.h"
#include "support/written.h"

#include <cmocka.h>
#include <math.h>

static void composed_spin_equals_that_of_the_elements(void **unused)
{
    (void)unused;
    Written model;
    written_open(&model, "coord a, b, c\nattitude Q\n"
                         "let R = rotz(a)*transpose(Q*rotx(b*t))*rot([1, a, sin(c)], b)*inverse(roty(c))\n"
                         "let W = R'*transpose(R)\n"
                         "output miss = norm(angvel(R) - [W[3, 2], W[1, 3], W[2, 1]]), size = norm(angvel(R))\n"
                         "output plain = norm(angvel(1*R) - angvel(R))");
    written_set(&model, "t a b c a' b' c' Q.w Q.x Q.y Q.z Q.wx Q.wy Q.wz",
                (double[]){0.7, 0.3, -1.1, 2, 0.5, 0.8, -0.4, 0.1, 0.7, -0.5, 0.5, 1, -2, 0.6});
    assert_true(written_calculate(&model, "size") > 1);
    assert_calculates(&model, "miss", 0);
    assert_calculates(&model, "plain", 0);
    written_close(&model);
}

/* The quaternion of a turn by a about n is (cos(a/2), n sin(a/2)); the chain rule gives the matrix's rate. */
static void a_quaternion_gives_its_turn_and_the_rate_of_that(void **unused)
{
    (void)unused;
    Written model;
    written_open(&model, "attitude Q\n"
                         "let by(q) = diff(Q, q)*q'\n"
                         "output turn = norm((Q - rot([2, 3, 6], 2))*[1, -2, 0.5])\n"
                         "output rate = norm((Q' - by(Q.w) - by(Q.x) - by(Q.y) - by(Q.z))*[1, -2, 0.5])");
    double s = sin(1) / 7;
    written_set(&model, "Q.w Q.x Q.y Q.z Q.wx Q.wy Q.wz", (double[]){cos(1), 2 * s, 3 * s, 6 * s, 1, -2, 0.6});
    assert_calculates(&model, "turn", 0);
    assert_calculates(&model, "rate", 0);
    written_close(&model);
}

/* R = rot(n, a) has the rotation vector a unit(n), whose rates need no rotation at all. */
static void the_rotation_vector_and_two_rates_are_right_up_to_a_half_turn(void **unused)
{
    (void)unused;
    Written model;
    written_open(&model, "coord a, x, y, z\ntrack rot([x, y, z], a) = rotx(0)\noutput e = a*unit([x, y, z])");
    const double angles[] = {0, 1e-9, -1e-4, 0.0631, 0.0634, 1, -2, 2.2, M_PI - 1e-9, 1e-9 - M_PI};
    const double axes[][3] = {{1, 0, 0}, {0, -1, 0}, {0, 0, 2}, {-3, 1, 2}, {1, 3, -2}, {0.1, 0.2, -1}};
    written_set(&model, "a' x' y' z' a'' x'' y'' z''", (double[]){0.7, -0.2, 0.3, 0.4, -1, 0.5, 0.6, -0.7});
    for (size_t i = 0; i < sizeof angles / sizeof *angles; i++) {
        for (size_t j = 0; j < sizeof axes / sizeof *axes; j++) {
            written_set(&model, "a", &angles[i]);
            written_set(&model, "x y z", axes[j]);
            for (int k = 0; k < 3; k++) {
                Expr found = model.mechanism.track_rows.items[k].residual;
                Expr expected = model.mechanism.outputs.items[k].value;
                for (int order = 0; order < 2; order++) {
                    assert_close(written_value(&model, found), written_value(&model, expected), "e or e'");
                    found = expr_rate(&model.graph, found);
                    expected = expr_rate(&model.graph, expected);
                }
                assert_close(written_value(&model, found), written_value(&model, expected), "e''");
            }
        }
    }
    written_close(&model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(composed_spin_equals_that_of_the_elements),
        cmocka_unit_test(a_quaternion_gives_its_turn_and_the_rate_of_that),
        cmocka_unit_test(the_rotation_vector_and_two_rates_are_right_up_to_a_half_turn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
