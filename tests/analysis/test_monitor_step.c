/* The monitor a sample at a time. Residuals can be read off the samples. */
#include "support/running.h"
#include "support/scarcity/scarcity.h"

#include <cmocka.h>
#include <math.h>
#include <pfaff.h>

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
    long before = scarcity_requests();
    for (int i = 0; i < 13; i++) {
        assert_int_equal(step_with(&run, monitor, "y", -sizes[i]), i > 0 && verdicts[i] != verdicts[i - 1]);
        assert_int_equal(pf_monitor_violated(monitor, RAIL), verdicts[i]);
        assert_near(pf_monitor_size(monitor, RAIL), sizes[i], 0, "the size");
    }
    assert_int_equal(scarcity_requests(), before);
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

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_verdict_changes_only_after_enough_samples_past_its_threshold),
                                       cmocka_unit_test(a_restart_takes_new_first_values_for_its_watch_alone),
                                       cmocka_unit_test(a_step_sees_the_present_parameters_and_signals),
                                       cmocka_unit_test(a_bad_sample_or_argument_changes_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
