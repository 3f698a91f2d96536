/* Models, names and commands through the public header. The model is a unit oscillator, x = cos t. */
#include <pfaff.h>

#include <cmocka.h>
#include <math.h>
#include <stddef.h>
#include <string.h>

static const char OSCILLATOR[] = "param stiffness = 1\n"
                                 "coord x\n"
                                 "kinetic x'^2/2\n"
                                 "potential stiffness*x^2/2\n"
                                 "init x = 1\n";

typedef struct Opened {
    pf_model *model;
    pf_workspace *workspace;
} Opened;

static int open_oscillator(void **state)
{
    static Opened opened;
    *state = &opened;
    return pf_model_parse(OSCILLATOR, NULL, NULL, &opened.model, NULL) ||
           pf_workspace_new(opened.model, PF_BACKEND_AUTO, &opened.workspace, NULL) || pf_start(opened.workspace, NULL);
}

static int close_oscillator(void **state)
{
    Opened *opened = *state;
    pf_workspace_free(opened->workspace);
    pf_model_free(opened->model);
    return 0;
}

static void every_name_is_found_where_it_is_listed(void **state)
{
    const pf_model *model = ((Opened *)*state)->model;
    int total = 0;
    for (int kind = PF_TIME; kind <= PF_OUTPUT; kind++) {
        for (int i = 0; i < pf_count(model, (pf_kind)kind); i++, total++) {
            pf_kind found_kind = PF_OUTPUT;
            int found_index = -1;
            assert_int_equal(pf_find(model, pf_name(model, (pf_kind)kind, i), &found_kind, &found_index, NULL), PF_OK);
            assert_int_equal(found_kind, kind);
            assert_int_equal(found_index, i);
        }
    }
    assert_int_equal(total, 7); /* t, x, x', x'', stiffness, reaction.x and control.x */
    assert_null(pf_name(model, PF_SPEED, 1));
    assert_null(pf_name(model, PF_SPEED, -1));
    assert_int_equal(pf_count(model, (pf_kind)99), 0);

    pf_error error;
    assert_int_equal(pf_find(model, "stifness", NULL, NULL, &error), PF_BAD_INPUT);
    assert_non_null(strstr(error.message, "did you mean 'stiffness'?"));
}

static void a_failure_to_open_gives_no_model(void **state)
{
    pf_model *model = ((Opened *)*state)->model;
    pf_error error;
    assert_int_equal(pf_model_parse("coord x\nkinetic y'^2\n", "label.pf", NULL, &model, &error), PF_BAD_INPUT);
    assert_null(model);
    assert_string_equal(error.file, "label.pf");
    assert_int_equal(error.line, 2);

    pf_open_options options = pf_open_defaults();
    options.free_base = 1;
    assert_int_equal(pf_model_parse(OSCILLATOR, NULL, &options, &model, NULL), PF_BAD_INPUT);
    options.gravity = (const double[]){0, NAN, 0};
    assert_int_equal(pf_model_open("examples/arm.urdf", &options, &model, NULL), PF_BAD_INPUT);
}

static void null_arguments_are_refused(void **state)
{
    Opened *opened = *state;
    pf_model *model = NULL;
    pf_answer *answer = NULL;
    assert_int_equal(pf_model_open(NULL, NULL, &model, NULL), PF_BAD_INPUT);
    assert_int_equal(pf_model_parse(NULL, NULL, NULL, &model, NULL), PF_BAD_INPUT);
    assert_int_equal(pf_find(opened->model, NULL, NULL, NULL, NULL), PF_BAD_INPUT);
    assert_int_equal(pf_check(NULL, NULL, &answer, NULL), PF_BAD_INPUT);
    assert_int_equal(pf_eval(opened->workspace, NULL, NULL, NULL), PF_BAD_INPUT);
    assert_int_equal(pf_simulate(opened->workspace, NULL, &answer, NULL), PF_BAD_INPUT);
}

static void options_are_read_only_as_far_as_their_size(void **state)
{
    Opened *opened = *state;
    pf_simulate_options options = pf_simulate_defaults();
    options.to = 1;
    options.tolerance = -1; /* past the size, so the default stands */
    options.size = offsetof(pf_simulate_options, tolerance);
    pf_answer *answer = NULL;
    assert_int_equal(pf_simulate(opened->workspace, &options, &answer, NULL), PF_OK);
    double x = pf_item_number(pf_item_get(pf_item_get(pf_answer_root(answer), "values"), "x"));
    assert_true(fabs(x - cos(1)) <= 1e-8);
    pf_answer_free(answer);

    options.size = 0;
    assert_int_equal(pf_simulate(opened->workspace, &options, NULL, NULL), PF_BAD_INPUT);
    options.size = sizeof options + sizeof(double);
    assert_int_equal(pf_simulate(opened->workspace, &options, NULL, NULL), PF_BAD_INPUT);
}

static int stop_at_the_third_sample(void *context, pf_workspace *workspace)
{
    int *samples = context;
    double x = NAN;
    assert_int_equal(pf_get(workspace, PF_COORDINATE, &x, NULL), PF_OK);
    assert_true(fabs(x - cos(0.5 * *samples)) <= 1e-8);
    return ++*samples == 3;
}

static void samples_reach_the_caller_beside_the_file(void **state)
{
    int samples = 0;
    pf_simulate_options options = pf_simulate_defaults();
    options.to = 10;
    options.every = 0.5;
    options.csv_path = "/dev/null";
    options.sample = stop_at_the_third_sample;
    options.context = &samples;
    pf_answer *answer = NULL;
    assert_int_equal(pf_simulate(((Opened *)*state)->workspace, &options, &answer, NULL), PF_INTERRUPTED);
    assert_null(answer);
    assert_int_equal(samples, 3);
}

#define ON_OSCILLATOR(test) cmocka_unit_test_setup_teardown(test, open_oscillator, close_oscillator)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_OSCILLATOR(every_name_is_found_where_it_is_listed),
        ON_OSCILLATOR(a_failure_to_open_gives_no_model),
        ON_OSCILLATOR(null_arguments_are_refused),
        ON_OSCILLATOR(options_are_read_only_as_far_as_their_size),
        ON_OSCILLATOR(samples_reach_the_caller_beside_the_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
