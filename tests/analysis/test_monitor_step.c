/* The monitor a sample at a time, and both analyses when memory runs out. Residuals can be read off the samples.
 * The linker sends this program's arena_alloc here, so that each request is counted and can fail. */
#include "support/running.h"

#include <cmocka.h>
#include <math.h>
#include <pfaff.h>

void *__real_arena_alloc(Arena *arena, size_t count, size_t size);
void *__wrap_arena_alloc(Arena *arena, size_t count, size_t size);

static long requests, failing_request = -1;

void *__wrap_arena_alloc(Arena *arena, size_t count, size_t size)
{
    if (requests++ != failing_request)
        return __real_arena_alloc(arena, count, size);
    arena->failed = true;
    return NULL;
}

static const char PUCK[] = "param m = 2, heavy = 2*m\ninput u = t\ncoord x, y\n"
                           "body puck(mass = heavy, center = [x, y, 0])\n"
                           "constraint rail: y = u\ndisable rail\noutput root = sqrt(1 + x)\n";
enum { RAIL, MOMENTUM, ROOT };

static pf_monitor *watch_puck(Running *run)
{
    pf_monitor *monitor = NULL;
    running_open(run, "%s", PUCK);
    assert_int_equal(pf_monitor_new(run->workspace, (const char *const[]){"momentum", "root"}, 2, &monitor, NULL),
                     PF_OK);
    assert_int_equal(pf_monitor_count(monitor), 3);
    assert_string_equal(pf_monitor_name(monitor, MOMENTUM), "momentum");
    return monitor;
}

static int step_with(Running *run, pf_monitor *monitor, const char *name, double value)
{
    int changes = -1;
    running_set(run, name, value);
    assert_int_equal(pf_monitor_step(monitor, &changes, NULL), PF_OK);
    return changes;
}

static void finish(Running *run, pf_monitor *monitor)
{
    pf_monitor_free(monitor);
    running_close(run);
}

static void a_verdict_changes_only_after_enough_samples_past_its_threshold(void **state)
{
    (void)state;
    static const double sizes[] = {2, 0, 0, 0.7, 0, 0, 0, 2, 2, 0.7, 2, 2, 2};
    static const int verdicts[] = {1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 1};
    Running run;
    pf_monitor *monitor = watch_puck(&run);
    assert_int_equal(pf_monitor_set_tolerance(monitor, "rail", 1, NULL), PF_OK);
    assert_int_equal(pf_monitor_set_hysteresis(monitor, "rail", 3, 0.5, NULL), PF_OK);
    long before = requests;
    for (int i = 0; i < 13; i++) {
        assert_int_equal(step_with(&run, monitor, "y", -sizes[i]), i > 0 && verdicts[i] != verdicts[i - 1]);
        assert_int_equal(pf_monitor_violated(monitor, RAIL), verdicts[i]);
        assert_near(pf_monitor_size(monitor, RAIL), sizes[i], 0, "the size");
    }
    assert_int_equal(requests, before);
    finish(&run, monitor);
}

static void a_restart_takes_new_first_values_for_its_watch_alone(void **state)
{
    (void)state;
    Running run;
    double residual[3];
    pf_monitor *monitor = watch_puck(&run);
    assert_true(isnan(pf_monitor_size(monitor, MOMENTUM)));
    step_with(&run, monitor, "y'", 1);
    running_set(&run, "x", 3);
    assert_int_equal(step_with(&run, monitor, "y'", -1), 2);
    assert_int_equal(pf_monitor_residual(monitor, MOMENTUM, residual, 3), 3);
    assert_near(residual[1], -8, 0, "the change of momentum");

    assert_int_equal(pf_monitor_restart(monitor, "momentum", NULL), PF_OK);
    assert_int_equal(step_with(&run, monitor, "y'", 5), 0);
    assert_false(pf_monitor_violated(monitor, MOMENTUM));
    assert_near(pf_monitor_size(monitor, ROOT), 1, 0, "the other constant");
    finish(&run, monitor);
}

static void a_step_sees_the_present_parameters_and_signals(void **state)
{
    (void)state;
    Running run;
    pf_monitor *monitor = watch_puck(&run);
    step_with(&run, monitor, "x'", 1);
    step_with(&run, monitor, "m", 5);
    assert_near(pf_monitor_size(monitor, MOMENTUM), 10 - 4, 0, "the momentum");
    step_with(&run, monitor, "t", 3);
    assert_near(pf_monitor_size(monitor, RAIL), 3, 0, "the first signal");
    assert_int_equal(pf_assign(run.workspace, "u=abs(t - 10)", NULL), PF_OK);
    step_with(&run, monitor, "t", 4);
    assert_near(pf_monitor_size(monitor, RAIL), 6, 0, "the new signal");
    finish(&run, monitor);
}

static void a_bad_sample_or_argument_changes_nothing(void **state)
{
    (void)state;
    Running run;
    int watch = 0;
    pf_monitor *monitor = watch_puck(&run);
    step_with(&run, monitor, "t", 2);
    running_set(&run, "t", 1);
    assert_int_equal(pf_monitor_step(monitor, NULL, NULL), PF_BAD_INPUT);
    running_set(&run, "t", 3);
    running_set(&run, "x", -2);
    assert_int_equal(pf_monitor_step(monitor, NULL, NULL), PF_NO_ANSWER);
    assert_near(pf_monitor_size(monitor, RAIL), 2, 0, "the last good size");
    assert_int_equal(pf_monitor_set_tolerance(monitor, NULL, NAN, NULL), PF_BAD_INPUT);
    assert_int_equal(pf_monitor_set_hysteresis(monitor, NULL, 0, 1, NULL), PF_BAD_INPUT);
    assert_int_equal(pf_monitor_restart(monitor, "rai", NULL), PF_BAD_INPUT);
    assert_int_equal(pf_monitor_find(monitor, "rai", &watch, NULL), PF_BAD_INPUT);
    assert_int_equal(pf_monitor_step(NULL, NULL, NULL), PF_BAD_INPUT);
    assert_null(pf_monitor_name(monitor, 3));
    finish(&run, monitor);
}

static pf_status monitor_a_log(pf_workspace *workspace, pf_answer **answer)
{
    pf_monitor *monitor = NULL;
    TRY(pf_monitor_new(workspace, (const char *const[]){"momentum", "start"}, 2, &monitor, NULL));
    pf_monitor_read_options options = pf_monitor_read_defaults();
    options.data_path = "tests/cases/space/watch.csv";
    options.series = 4;
    pf_status status = pf_monitor_read(monitor, &options, answer, NULL);
    pf_monitor_free(monitor);
    return status;
}

static pf_status find_a_jacobian(pf_workspace *workspace, pf_answer **answer)
{
    pf_momentum_options options = pf_momentum_defaults();
    options.joints = "a, b";
    options.body = "bus";
    return pf_momentum(workspace, &options, answer, NULL);
}

static void fail_each_request(const pf_model *model, pf_status (*job)(pf_workspace *, pf_answer **))
{
    long failures = 0;
    for (bool has_failed = true; has_failed; failures++) {
        pf_workspace *workspace = NULL;
        pf_answer *answer = NULL;
        assert_int_equal(pf_workspace_new(model, PF_BACKEND_PORTABLE, &workspace, NULL), PF_OK);
        failing_request = requests + failures;
        pf_status status = job(workspace, &answer);
        has_failed = requests > failing_request;
        failing_request = -1;
        assert_int_equal(status, has_failed ? PF_NO_MEMORY : PF_OK);
        pf_answer_free(answer);
        pf_workspace_free(workspace);
    }
    assert_true(failures > 30);
}

static void every_failed_allocation_is_reported(void **state)
{
    (void)state;
    pf_model *model = NULL;
    assert_int_equal(pf_model_open("tests/cases/space/watch.pf", NULL, &model, NULL), PF_OK);
    fail_each_request(model, monitor_a_log);
    pf_model_free(model);

    static const char rotors[] = "coord s, a, b, c\nconstraint c = a\n"
                                 "body bus(mass = 1, inertia = 5, center = [0, 0, 0], rotation = rotz(s))\n"
                                 "body rotor(mass = 1, inertia = 1, center = [0, 0, 0], rotation = rotz(s + b + c))\n";
    assert_int_equal(pf_model_parse(rotors, NULL, NULL, &model, NULL), PF_OK);
    fail_each_request(model, find_a_jacobian);
    pf_model_free(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_verdict_changes_only_after_enough_samples_past_its_threshold),
                                       cmocka_unit_test(a_restart_takes_new_first_values_for_its_watch_alone),
                                       cmocka_unit_test(a_step_sees_the_present_parameters_and_signals),
                                       cmocka_unit_test(a_bad_sample_or_argument_changes_nothing),
                                       cmocka_unit_test(every_failed_allocation_is_reported)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
