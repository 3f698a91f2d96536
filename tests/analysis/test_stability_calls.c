/* The C calls: what they leave in the workspace, and that each failed allocation is reported. The linker sends this
 * program's arena_alloc here, so that each request can fail and not only each block. */
#include "base/arena.h"
#include "pfaff.h"

#include <cmocka.h>
#include <math.h>

void *__real_arena_alloc(Arena *arena, size_t count, size_t size);
void *__wrap_arena_alloc(Arena *arena, size_t count, size_t size);

static long requests_left = -1;

void *__wrap_arena_alloc(Arena *arena, size_t count, size_t size)
{
    bool fails = requests_left == 0;
    requests_left -= requests_left >= 0;
    arena->failed |= fails;
    return fails ? NULL : __real_arena_alloc(arena, count, size);
}

static const char SPRING[] = "param p = 2, c = 1\ninput u = 0\ncoord x\nkinetic x'^2/2\nforce x = p + u - 4*x - c*x'\n"
                             "output a = x''";
static const char SLEIGH[] = "coord x, y, h\nbody b(mass = 1, inertia = 1, center = [x + cos(h), y + sin(h), 0], "
                             "rotation = rotz(h))\nconstraint y'*cos(h) = x'*sin(h)\nignorable x, y, h\n"
                             "init x' = 1, h' = 0.01";

typedef pf_status (*Call)(pf_workspace *workspace, pf_answer **answer);

static pf_status at_point(pf_workspace *workspace, pf_answer **answer)
{
    pf_stability_options options = pf_stability_defaults();
    options.push = "x'=0.01";
    return pf_stability(workspace, &options, answer, NULL);
}

static pf_status with_period(pf_workspace *workspace, pf_answer **answer)
{
    pf_stability_options options = pf_stability_defaults();
    options.period = 0.1;
    return pf_stability(workspace, &options, answer, NULL);
}

static pf_status as_chart(pf_workspace *workspace, pf_answer **answer)
{
    pf_stability_options options = pf_stability_defaults();
    options.vary[0] = (pf_range){"c", -1, 2, 2};
    options.vary[1] = (pf_range){"p", 0, 1, 2};
    options.threads = 1;
    return pf_stability(workspace, &options, answer, NULL);
}

static pf_status as_branch(pf_workspace *workspace, pf_answer **answer)
{
    pf_equilibria_options options = pf_equilibria_defaults();
    options.trace = (pf_range){"p", 0, 1, 2};
    return pf_equilibria(workspace, &options, answer, NULL);
}

static pf_status as_matrices(pf_workspace *workspace, pf_answer **answer)
{
    pf_linearize_options options = pf_linearize_defaults();
    options.states = "x',x";
    return pf_linearize(workspace, &options, answer, NULL);
}

static long count_failures(const char *text, Call call)
{
    pf_model *model = NULL;
    assert_int_equal(pf_model_parse(text, NULL, NULL, &model, NULL), PF_OK);
    long failures = 0;
    for (;; failures++) {
        pf_workspace *workspace = NULL;
        pf_answer *answer = NULL;
        assert_int_equal(pf_workspace_new(model, PF_BACKEND_PORTABLE, &workspace, NULL), PF_OK);
        requests_left = failures;
        pf_status status = call(workspace, &answer);
        bool has_failed = requests_left < 0;
        requests_left = -1;
        assert_int_equal(status, has_failed ? PF_NO_MEMORY : PF_OK);
        assert_int_equal(answer == NULL, has_failed);
        pf_answer_free(answer);
        pf_workspace_free(workspace);
        if (!has_failed)
            break;
    }
    pf_model_free(model);
    return failures;
}

static void every_failed_allocation_is_reported(void **state)
{
    (void)state;
    const Call calls[] = {at_point, with_period, as_chart, as_branch, as_matrices};
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        assert_true(count_failures(SPRING, calls[i]) > 50);
    assert_true(count_failures(SLEIGH, at_point) > 50);
}

static int ask_to_stop(void *context, double fraction)
{
    (void)context;
    return fraction > 0.1;
}

/* The spring rests at x = p/4. */
static void a_point_is_left_in_the_workspace_and_a_survey_leaves_nothing(void **state)
{
    (void)state;
    pf_model *model = NULL;
    pf_workspace *workspace = NULL;
    pf_answer *answer = NULL;
    double x = 0, p = 0;
    assert_int_equal(pf_model_parse(SPRING, NULL, NULL, &model, NULL), PF_OK);
    assert_int_equal(pf_workspace_new(model, PF_BACKEND_AUTO, &workspace, NULL), PF_OK);
    assert_int_equal(pf_equilibria(workspace, NULL, &answer, NULL), PF_OK);
    pf_answer_free(answer);
    assert_int_equal(as_chart(workspace, &answer), PF_OK);
    pf_answer_free(answer);
    assert_int_equal(pf_get(workspace, PF_COORDINATE, &x, NULL), PF_OK);
    assert_int_equal(pf_get_one(workspace, PF_PARAMETER, 0, &p, NULL), PF_OK);
    assert_true(fabs(x - 0.5) <= 1e-15 && p == 2);

    pf_stability_options options = pf_stability_defaults();
    options.vary[0] = (pf_range){"c", -1, 1, 0};
    options.progress = ask_to_stop;
    assert_int_equal(pf_stability(workspace, &options, &answer, NULL), PF_INTERRUPTED);
    assert_null(answer);
    assert_int_equal(pf_stability(NULL, NULL, &answer, NULL), PF_BAD_INPUT);
    pf_workspace_free(workspace);
    pf_model_free(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_failed_allocation_is_reported),
                                       cmocka_unit_test(a_point_is_left_in_the_workspace_and_a_survey_leaves_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
