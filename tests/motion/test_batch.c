/* pf_batch_get. Expected values are closed forms, or pf_set and pf_get at each state in turn. */
#include <cmocka.h>
#include <math.h>
#include <pfaff.h>
#include <string.h>

enum { ROWS = 1001, WIDEST = 8, KINDS = PF_OUTPUT + 1 };

static const char PENDULUM[] = "param g = 9.81, m = 2\n"
                               "coord x, y\n"
                               "input push = sin(t)\n"
                               "kinetic m*(x'^2 + y'^2)/2\n"
                               "potential m*g*y\n"
                               "force x = push + abs(y)\n"
                               "constraint rod: x^2 + y^2 = 1\n"
                               "init x = 0.6\n"
                               "guess y = -1\n"
                               "output height = y\n"
                               "output root = sqrt(x + 2)\n";

typedef struct Rig {
    pf_model *model;
    pf_workspace *workspace;
    pf_error error;
    double tables[KINDS][ROWS * WIDEST];
    unsigned char failed[ROWS];
} Rig;

static int open_pendulum(void **state)
{
    Rig *rig = *state = test_calloc(1, sizeof *rig);
    assert_int_equal(pf_model_parse(PENDULUM, NULL, NULL, &rig->model, &rig->error), PF_OK);
    assert_int_equal(pf_workspace_new(rig->model, PF_BACKEND_AUTO, &rig->workspace, &rig->error), PF_OK);
    assert_int_equal(pf_start(rig->workspace, &rig->error), PF_OK);
    for (size_t row = 0; row < ROWS; row++) {
        double angle = 0.37 * (double)row, rate = cos((double)row);
        rig->tables[PF_TIME][row] = 0.01 * (double)row;
        rig->tables[PF_COORDINATE][2 * row] = sin(angle);
        rig->tables[PF_COORDINATE][2 * row + 1] = -cos(angle);
        rig->tables[PF_SPEED][2 * row] = rate * cos(angle);
        rig->tables[PF_SPEED][2 * row + 1] = rate * sin(angle);
        rig->tables[PF_PARAMETER][2 * row] = 1 + rate;
        rig->tables[PF_PARAMETER][2 * row + 1] = 3 + sin(angle);
        rig->tables[PF_INPUT][row] = rate;
    }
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

static pf_batch_arrays states_of(Rig *rig)
{
    pf_batch_arrays arrays = pf_batch_defaults();
    arrays.times = rig->tables[PF_TIME];
    arrays.coordinates = rig->tables[PF_COORDINATE];
    arrays.speeds = rig->tables[PF_SPEED];
    arrays.accelerations = rig->tables[PF_ACCELERATION];
    return arrays;
}

static pf_status get_once(Rig *rig, int threads, const pf_batch_arrays *arrays)
{
    pf_batch *batch = NULL;
    assert_int_equal(pf_batch_new(rig->workspace, threads, &batch, &rig->error), PF_OK);
    pf_status status = pf_batch_get(batch, ROWS, arrays, &rig->error);
    pf_batch_free(batch);
    return status;
}

/* Along the circle, theta'' = (F . tangent) / m; toward its centre, theta'^2. */
static void assert_closed_form(const Rig *rig, size_t row, double g, double m, double push)
{
    const double *q = rig->tables[PF_COORDINATE] + 2 * row, *u = rig->tables[PF_SPEED] + 2 * row;
    double along = (push + fabs(q[1])) / m * -q[1] - g * q[0], inward = u[0] * u[0] + u[1] * u[1];
    assert_true(fabs(rig->tables[PF_ACCELERATION][2 * row] - (-along * q[1] - inward * q[0])) < 1e-12);
    assert_true(fabs(rig->tables[PF_ACCELERATION][2 * row + 1] - (along * q[0] - inward * q[1])) < 1e-12);
}

static void each_row_has_its_own_time_signal_and_switches(void **state)
{
    Rig *rig = *state;
    pf_batch_arrays arrays = states_of(rig);
    assert_int_equal(get_once(rig, 2, &arrays), PF_OK);
    for (size_t row = 0; row < ROWS; row++)
        assert_closed_form(rig, row, 9.81, 2, sin(arrays.times[row]));
}

static void each_row_may_have_its_own_parameters_and_inputs(void **state)
{
    Rig *rig = *state;
    pf_batch_arrays arrays = states_of(rig);
    arrays.parameters = rig->tables[PF_PARAMETER];
    arrays.inputs = rig->tables[PF_INPUT];
    assert_int_equal(get_once(rig, 1, &arrays), PF_OK);
    for (size_t row = 0; row < ROWS; row++)
        assert_closed_form(rig, row, arrays.parameters[2 * row], arrays.parameters[2 * row + 1], arrays.inputs[row]);
}

static void a_batch_follows_later_changes_to_its_workspace(void **state)
{
    Rig *rig = *state;
    pf_batch_arrays arrays = states_of(rig);
    pf_batch *batch = NULL;
    assert_int_equal(pf_batch_new(rig->workspace, 2, &batch, &rig->error), PF_OK);
    assert_int_equal(pf_batch_get(batch, ROWS, &arrays, &rig->error), PF_OK);

    assert_int_equal(pf_assign(rig->workspace, "m=5", &rig->error), PF_OK);
    assert_int_equal(pf_batch_get(batch, ROWS, &arrays, &rig->error), PF_OK);
    assert_closed_form(rig, 700, 9.81, 5, sin(arrays.times[700]));

    assert_int_equal(pf_assign(rig->workspace, "push=t^2", &rig->error), PF_OK);
    assert_int_equal(pf_batch_get(batch, ROWS, &arrays, &rig->error), PF_OK);
    assert_closed_form(rig, 700, 9.81, 5, arrays.times[700] * arrays.times[700]);

    assert_int_equal(pf_set_one(rig->workspace, PF_ENABLED, 0, 0, &rig->error), PF_OK);
    assert_int_equal(pf_batch_get(batch, ROWS, &arrays, &rig->error), PF_OK);
    assert_true(fabs(arrays.accelerations[2 * 700 + 1] + 9.81) < 1e-14);
    pf_batch_free(batch);
}

static void every_kind_of_result_is_what_pf_get_gives(void **state)
{
    Rig *rig = *state;
    pf_batch_arrays arrays = states_of(rig);
    arrays.reactions = rig->tables[PF_REACTION];
    arrays.controls = rig->tables[PF_CONTROL];
    arrays.multipliers = rig->tables[PF_MULTIPLIER];
    arrays.outputs = rig->tables[PF_OUTPUT];
    rig->tables[PF_COORDINATE][10] = rig->tables[PF_COORDINATE][11] = 0; /* the rod's row vanishes: a bad pivot */
    rig->tables[PF_SPEED][10] = rig->tables[PF_SPEED][11] = 0;
    assert_int_equal(get_once(rig, 2, &arrays), PF_OK);
    for (size_t row = 0; row < ROWS; row++) {
        for (pf_kind kind = PF_TIME; kind <= PF_SPEED; kind++)
            assert_int_equal(
                pf_set(rig->workspace, kind, rig->tables[kind] + row * (size_t)pf_count(rig->model, kind), NULL),
                PF_OK);
        for (pf_kind kind = PF_ACCELERATION; kind <= PF_OUTPUT; kind++) {
            double alone[WIDEST];
            size_t width = (size_t)pf_count(rig->model, kind);
            assert_int_equal(pf_get(rig->workspace, kind, alone, NULL), PF_OK);
            for (size_t i = 0; i < width; i++)
                assert_true(fabs(rig->tables[kind][row * width + i] - alone[i]) < 1e-12);
        }
    }
}

static void a_state_with_no_answer_fails_alone(void **state)
{
    Rig *rig = *state;
    pf_batch_arrays arrays = states_of(rig);
    arrays.outputs = rig->tables[PF_OUTPUT];
    rig->tables[PF_COORDINATE][2 * 301] = -3;
    rig->tables[PF_SPEED][2 * 900] = NAN;
    assert_int_equal(get_once(rig, 3, &arrays), PF_NO_ANSWER);
    assert_non_null(strstr(rig->error.message, "'root'"));
    assert_non_null(strstr(rig->error.message, "row 301 "));

    arrays.failed = rig->failed;
    assert_int_equal(get_once(rig, 3, &arrays), PF_OK);
    for (size_t row = 0; row < ROWS; row++) {
        assert_int_equal(rig->failed[row], row == 301 || row == 900);
        if (rig->failed[row])
            assert_true(isnan(arrays.accelerations[2 * row]) && isnan(arrays.outputs[2 * row + 1]));
        else
            assert_closed_form(rig, row, 9.81, 2, sin(arrays.times[row]));
    }
}

static void threads_do_not_change_a_bit(void **state)
{
    Rig *rig = *state;
    pf_batch_arrays arrays = states_of(rig);
    assert_int_equal(get_once(rig, 1, &arrays), PF_OK);
    arrays.accelerations = rig->tables[PF_REACTION];
    assert_int_equal(get_once(rig, 4, &arrays), PF_OK);
    assert_memory_equal(rig->tables[PF_ACCELERATION], rig->tables[PF_REACTION], sizeof rig->tables[0]);
}

/* The batch begins at the cone's tip, where the row has no gradient. Off it the two move as one mass of 2. */
static void a_state_without_a_gradient_fails_alone(void **state)
{
    Rig *rig = *state;
    pf_workspace_free(rig->workspace);
    pf_model_free(rig->model);
    const char *text = "coord x, y\nkinetic (x'^2 + y'^2)/2\nforce y = 1\nconstraint y'^2 = x'^2\n";
    assert_int_equal(pf_model_parse(text, NULL, NULL, &rig->model, &rig->error), PF_OK);
    assert_int_equal(pf_workspace_new(rig->model, PF_BACKEND_AUTO, &rig->workspace, &rig->error), PF_OK);
    assert_int_equal(pf_start(rig->workspace, &rig->error), PF_OK);
    for (size_t row = 0; row < ROWS; row++)
        rig->tables[PF_SPEED][2 * row] = rig->tables[PF_SPEED][2 * row + 1] = (double)(row % 3);
    pf_batch_arrays arrays = states_of(rig);
    assert_int_equal(get_once(rig, 2, &arrays), PF_NO_ANSWER);
    for (size_t row = 0; row < ROWS; row++) {
        double acceleration = rig->tables[PF_ACCELERATION][2 * row + 1];
        assert_true(row % 3 ? fabs(acceleration - 0.5) < 1e-14 : isnan(acceleration));
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_pendulum, close_rig)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_row_has_its_own_time_signal_and_switches),
        TEST(each_row_may_have_its_own_parameters_and_inputs),
        TEST(a_batch_follows_later_changes_to_its_workspace),
        TEST(every_kind_of_result_is_what_pf_get_gives),
        TEST(a_state_with_no_answer_fails_alone),
        TEST(a_state_without_a_gradient_fails_alone),
        TEST(threads_do_not_change_a_bit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
