/* Folding, derivatives and sizes. Expected values are by hand, from calculus. */
#include "expr/derive.h"
#include "expr/rewrite.h"
#include "support/written.h"

#include <cmocka.h>
#include <math.h>

static Expr formula(Written *model, const char *text)
{
    Expr e = EXPR_ZERO;
    if (read_scalar(&model->late, text, ~0U, &e, &model->error))
        fail_msg("%s", model->error.message);
    return e;
}

static void equal_expressions_are_one_node(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {{"x*y - y*x", "0"},
                                           {"(x + y) - x", "y"},
                                           {"(x - y)*(-y)", "y*(y - x)"},
                                           {"sin(x + pi/2)", "cos(-x)"},
                                           {"cos(pi - x)", "-cos(x)"},
                                           {"sin(x - 3*pi/2)^2 + sin(x)^2", "1"},
                                           {"cos(90*deg)", "0"},
                                           {"0.1 + 0.2 - 0.3", "0"},
                                           {"diff(m*x'^2/2, x')", "m*x'"},
                                           {"norm([x, y])^2", "x^2 + y^2"}};
    Written model;
    written_open(&model, "param m = 2\ncoord x, y");
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        if (formula(&model, pairs[i][0]) != formula(&model, pairs[i][1]))
            fail_msg("%s is not %s", pairs[i][0], pairs[i][1]);
    assert_int_not_equal(formula(&model, "cos(1.5708)"), EXPR_ZERO);
    assert_int_not_equal(formula(&model, "(1 + 1e-15) - 1"), EXPR_ZERO);
    written_close(&model);
}

static void a_branch_not_taken_does_not_spoil_a_derivative(void **state)
{
    (void)state;
    static const char *const flat[] = {"sqrt(max(0, x))", "max(0, x)^2.5", "if(x > 0, log(x), 1)", "norm([y, y'])^3"};
    Written model;
    written_open(&model, "coord x, y");
    written_set(&model, "x", (double[]){-1});
    for (size_t i = 0; i < sizeof flat / sizeof *flat; i++) {
        Expr e = formula(&model, flat[i]);
        SparseRow gradient = expr_gradient(&model.graph, &e, NULL, 1, VAR_POSITION, &model.arena);
        assert_int_equal(gradient.count, 1);
        assert_close(written_value(&model, gradient.values[0]), 0, flat[i]);
        assert_close(written_value(&model, expr_rate(&model.graph, e)), 0, flat[i]);
    }
    written_close(&model);
}

static void both_sweeps_give_the_jacobian(void **state)
{
    (void)state;
    Written model;
    written_open(&model, "coord x, y, z");
    written_set(&model, "x z", (double[]){2, 3});
    Expr outputs[2] = {formula(&model, "x^3/z"), formula(&model, "z - x")};
    SparseRow rows[2];
    expr_jacobian(&model.graph, outputs, 2, VAR_POSITION, NULL, &model.arena, rows);
    assert_int_equal(rows[0].count, 2);
    assert_int_equal(rows[0].columns[1], 2);
    assert_close(written_value(&model, rows[0].values[0]), 4, "by x");
    Expr weights[2] = {formula(&model, "z^2"), EXPR_ONE};
    SparseRow sum = expr_gradient(&model.graph, outputs, weights, 2, VAR_POSITION, &model.arena);
    assert_close(written_value(&model, sum.values[1]), -7, "by z, the weights held");
    written_close(&model);
}

static double share_of_terms(Written *model, Expr e)
{
    Expr size = EXPR_ZERO;
    expr_sizes(&model->graph, &e, 1, NULL, &size);
    return fabs(written_value(model, e)) / written_value(model, size);
}

static void sizes_tell_rounding_from_small_values_even_after_a_long_chain(void **state)
{
    (void)state;
    Written model;
    written_open(&model, "coord x\nlet p[0] = [1, 0, 0]\nfor i in 1..20000\nlet p[i] = rotz(x)*p[i - 1]\nend");
    written_set(&model, "x", (double[]){0.7});
    assert_true(share_of_terms(&model, formula(&model, "1e9*(sin(3*x) - 3*sin(x) + 4*sin(x)^3)")) < 1e-15);
    assert_true(share_of_terms(&model, formula(&model, "1e-20*sin(x)")) > 0.5);
    assert_true(share_of_terms(&model, formula(&model, "norm(p[20000])")) > 0.1);
    written_close(&model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_expressions_are_one_node),
        cmocka_unit_test(a_branch_not_taken_does_not_spoil_a_derivative),
        cmocka_unit_test(both_sweeps_give_the_jacobian),
        cmocka_unit_test(sizes_tell_rounding_from_small_values_even_after_a_long_chain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
