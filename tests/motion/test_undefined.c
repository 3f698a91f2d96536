/* A NaN is never taken for a number: it spreads to whatever reads it, and to nothing else. Expected values are closed
 * forms, stated at each test. */
#include "support/running.h"

#include <cmocka.h>
#include <math.h>

#define FREE_X "coord x\nkinetic x'^2/2\n"

/* Formats in which the operand is %s. */
static const char *const SWALLOWERS[] = {"max(0, %s)",
                                         "max(%s, 5)",
                                         "min(0, %s)",
                                         "min(-3, %s, 4)",
                                         "sign(%s)",
                                         "clamp(0, -1, %s)",
                                         "clamp(0, -%s, 1)",
                                         "if(%s > 5, 1, 0)",
                                         "if(%s <= 5, 0, 1)",
                                         "if(not %s > 5, 0, 1)",
                                         "if(%s > 5 or t > 9, 1, 0)",
                                         "floor(%s/9)"};
enum { SWALLOWER_COUNT = sizeof SWALLOWERS / sizeof *SWALLOWERS };

static void a_choice_by_an_undefined_value_is_undefined(void **state)
{
    (void)state;
    static const char *const operands[] = {"sqrt(x)", "sqrt(p)", "sqrt(-1)"};
    for (int i = 0; i < 3 * SWALLOWER_COUNT; i++) {
        Arena arena = {0};
        const char *formula = arena_printf(&arena, SWALLOWERS[i / 3], operands[i % 3]);
        const char *text = arena_printf(&arena, FREE_X "param p = -1\ninit x = -1\nforce x = %s\n", formula);
        for (pf_backend backend = PF_BACKEND_AUTO; backend <= PF_BACKEND_PORTABLE; backend += PF_BACKEND_PORTABLE) {
            pf_model *model = NULL;
            pf_workspace *workspace = NULL;
            double acceleration = 0;
            if (!pf_model_parse(text, "model.pf", NULL, &model, NULL) &&
                !pf_workspace_new(model, backend, &workspace, NULL) && !pf_start(workspace, NULL) &&
                !pf_get_one(workspace, PF_ACCELERATION, 0, &acceleration, NULL))
                fail_msg("%s gives %g", formula, acceleration);
            assert_true(model || i % 3);
            pf_workspace_free(workspace);
            pf_model_free(model);
        }
        arena_free(&arena);
    }
}

/* The operand loses its value at t = 1, while the branch in use may not read it. */
static void a_run_ends_where_the_operand_of_a_switch_becomes_undefined(void **state)
{
    (void)state;
    for (int i = 0; i < 2 * SWALLOWER_COUNT; i++) {
        Running run;
        Arena arena = {0};
        running_open(&run, FREE_X "force x = %s\n", arena_printf(&arena, SWALLOWERS[i / 2], "(2 + sqrt(1 - t))"));
        run.options.step = i % 2 ? 0.03 : 0;
        assert_near(assert_run_fails(&run, 3, "not finite"), 1, i % 2 ? 0.03 : 1e-8, SWALLOWERS[i / 2]);
        running_close(&run);
        arena_free(&arena);
    }
}

/* The force is 1 while sin t > 1/4: for pi - 2 asin(1/4) in each period. */
static void a_branch_not_taken_may_lose_its_value_and_regain_it(void **state)
{
    (void)state;
    static const char *const forces[] = {"if(sin(t) > 0, max(0, sign(sqrt(sin(t)) - 0.5)), 0)",
                                         "if(sin(t) >= 0 and sqrt(sin(t)) > 0.5, 1, 0)",
                                         "if(sin(t) < 0 or sqrt(sin(t)) < 0.5, 0, 1)"};
    for (int i = 0; i < 3; i++) {
        Running run;
        running_open(&run, FREE_X "force x = %s\n", forces[i]);
        running_go(&run, 9.5 * M_PI);
        assert_value(&run, "x'", 5 * (M_PI - 2 * asin(0.25)), 1e-11);
        running_close(&run);
    }
}

/* x = 1 - t, so the root is 0.01 at t = 0.9999, and has no value from t = 1 on. */
static void a_crossing_just_before_a_trigger_becomes_undefined_is_found(void **state)
{
    (void)state;
    Running run;
    running_open(&run, FREE_X "init x = 1, x' = -1\nwhen sqrt(x) < 0.01: stop\n");
    running_go(&run, 30);
    assert_value(&run, "t", 0.9999, 1e-12);
    running_close(&run);
}

static void an_undefined_trigger_or_guard_is_named(void **state)
{
    (void)state;
    static const char *const events[] = {"when sqrt(x) > 2", "when sqrt(x) < 2", "when t > 1 if sqrt(x - 1) > 2"};
    for (int i = 0; i < 3; i++) {
        Running run;
        running_open(&run, FREE_X "init x = 1, x' = -1\n%s: stop\n", events[i]);
        assert_near(assert_run_fails(&run, 3, "(line 4) is not a number"), 1, 1e-8, events[i]);
        running_close(&run);
    }
}

/* sin(t)/t first falls below zero at pi. The ratio of two forces that are off is 0/0 throughout. */
static void a_trigger_may_be_undefined_for_an_instant_or_while_its_forces_are_off(void **state)
{
    (void)state;
    Running run;
    running_open(&run, FREE_X "constraint a: x = 0\nconstraint b: x' = 0\ndisable a\ndisable b\n"
                              "when multiplier(a)/multiplier(b) > 1: stop\nwhen sin(t)/t < 0: stop\n");
    running_go(&run, 5);
    assert_value(&run, "t", M_PI, 1e-12);
    running_close(&run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_choice_by_an_undefined_value_is_undefined),
        cmocka_unit_test(a_run_ends_where_the_operand_of_a_switch_becomes_undefined),
        cmocka_unit_test(a_branch_not_taken_may_lose_its_value_and_regain_it),
        cmocka_unit_test(a_crossing_just_before_a_trigger_becomes_undefined_is_found),
        cmocka_unit_test(an_undefined_trigger_or_guard_is_named),
        cmocka_unit_test(a_trigger_may_be_undefined_for_an_instant_or_while_its_forces_are_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
