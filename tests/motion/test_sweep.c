/* pf_sweep's callbacks, and runs that need plans of their own. The model is a ball that is thrown
 * level and, if it is thrown hard enough, meets a wall and slides down it; its motion has a closed form. */
#include <cmocka.h>
#include <math.h>
#include <pfaff.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { RUNS = 41, MOST_VALUES = 16 };

static const char THROW[] = "param v = 0\n"
                            "coord x, y\n"
                            "kinetic (x'^2 + y'^2)/2\n"
                            "potential 2*y\n"
                            "constraint wall: x = 1\n"
                            "disable wall\n"
                            "when x > 1: enable wall\n"
                            "init x' = v\n";

typedef struct Rig {
    pf_model *model;
    pf_workspace *workspace;
    pf_error error;
    pf_variation speeds;
    pf_simulate_options motion;
    pf_sweep_options options;

    pthread_t caller;
    int64_t seen, stop_at;
    bool is_sound;
    double values[RUNS][MOST_VALUES];
} Rig;

/* It does not assert, since cmocka would jump out of the threads. */
static int check_run(void *context, const pf_run *run)
{
    Rig *rig = context;
    rig->is_sound &= run->number == rig->seen++ && pthread_equal(pthread_self(), rig->caller) && run->values &&
                     strcmp(run->setting_names[0], "v") == 0 && strcmp(run->value_names[1], "x") == 0 &&
                     fabs(run->values[1] - fmin(run->settings[0], 1)) < 1e-9 && fabs(run->values[2] + 1) < 1e-9;
    if (rig->is_sound)
        memcpy(rig->values[run->number], run->values, (size_t)run->value_count * sizeof *run->values);
    return run->number == rig->stop_at;
}

/* The pilot is the middle run, which does not reach the wall. */
static int open_rig(void **state)
{
    Rig *rig = *state = test_calloc(1, sizeof *rig);
    assert_int_equal(pf_model_parse(THROW, NULL, NULL, &rig->model, &rig->error), PF_OK);
    assert_int_equal(pf_workspace_new(rig->model, PF_BACKEND_AUTO, &rig->workspace, &rig->error), PF_OK);
    rig->speeds = (pf_variation){"v", PF_SPREAD_EVEN, RUNS, 1.7, 0.1, NULL};
    rig->motion = pf_simulate_defaults();
    rig->motion.to = 1;
    rig->options = pf_sweep_defaults();
    rig->options.motion = &rig->motion;
    rig->options.variations = &rig->speeds;
    rig->options.variation_count = 1;
    rig->options.run = check_run;
    rig->options.context = rig;
    rig->caller = pthread_self();
    rig->stop_at = -1;
    return 0;
}

static int close_rig(void **state)
{
    Rig *rig = *state;
    pf_workspace_free(rig->workspace);
    pf_model_free(rig->model);
    test_free(rig);
    return 0;
}

static pf_status sweep(Rig *rig, int threads)
{
    rig->options.threads = threads;
    rig->seen = 0;
    rig->is_sound = true;
    pf_answer *answer = NULL;
    pf_status status = pf_sweep(rig->workspace, &rig->options, &answer, &rig->error);
    assert_int_equal(answer != NULL, status == PF_OK);
    assert_true(rig->is_sound);
    pf_answer_free(answer);
    return status;
}

static void runs_with_plans_of_their_own_leave_no_trace_in_the_next(void **state)
{
    Rig *rig = *state;
    static double first[RUNS][MOST_VALUES];
    assert_int_equal(sweep(rig, 1), PF_OK);
    memcpy(first, rig->values, sizeof first);
    for (int threads = 2; threads <= RUNS; threads += 13) {
        assert_int_equal(sweep(rig, threads), PF_OK);
        assert_int_equal(rig->seen, RUNS);
        assert_memory_equal(rig->values, first, sizeof first);
    }
}

static void the_callback_can_stop_it(void **state)
{
    Rig *rig = *state;
    rig->stop_at = 7;
    assert_int_equal(sweep(rig, 3), PF_INTERRUPTED);
    assert_int_equal(rig->seen, 8);
}

static void the_workspace_is_left_as_it_was(void **state)
{
    Rig *rig = *state;
    double v = NAN;
    assert_int_equal(pf_assign(rig->workspace, "v=7", &rig->error), PF_OK);
    assert_int_equal(pf_sweep(rig->workspace, &rig->options, NULL, NULL), PF_OK);
    assert_int_equal(pf_get(rig->workspace, PF_PARAMETER, &v, &rig->error), PF_OK);
    assert_true(v == 7);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_rig, close_rig)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(runs_with_plans_of_their_own_leave_no_trace_in_the_next),
        TEST(the_callback_can_stop_it),
        TEST(the_workspace_is_left_as_it_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
