/* Whichever allocation fails, finding the initial state and judging the constraints say so. The linker sends this
 * program's arena_alloc here, so that each request can fail and not only each block. */
#include "analysis/holonomy.h"
#include "pfaff.h"

#include <cmocka.h>

void *__real_arena_alloc(Arena *arena, size_t count, size_t size);
void *__wrap_arena_alloc(Arena *arena, size_t count, size_t size);

static long until_failure = -1;

void *__wrap_arena_alloc(Arena *arena, size_t count, size_t size)
{
    if (until_failure < 0 || until_failure--)
        return __real_arena_alloc(arena, count, size);
    arena->failed = true;
    return NULL;
}

static pf_status judge(pf_workspace *workspace)
{
    Arena arena = {0};
    Holonomy holonomy;
    pf_status status = holonomy_find(workspace, 4, (Progress){0}, &arena, &holonomy, NULL);
    arena_free(&arena);
    return status;
}

static void fail_each_allocation(const char *text, bool with_holonomy)
{
    pf_model *model = NULL;
    assert_int_equal(pf_model_parse(text, NULL, NULL, &model, NULL), PF_OK);
    long failures = 0;
    for (bool has_failed = true; has_failed; failures += has_failed) {
        pf_workspace *workspace = NULL;
        assert_int_equal(pf_workspace_new(model, PF_BACKEND_PORTABLE, &workspace, NULL), PF_OK);
        if (with_holonomy)
            assert_int_equal(workspace_find_start(workspace, NULL), PF_OK);
        until_failure = failures;
        pf_status status = with_holonomy ? judge(workspace) : workspace_find_start(workspace, NULL);
        has_failed = until_failure < 0;
        until_failure = -1;
        assert_int_equal(status, has_failed ? PF_NO_MEMORY : PF_OK);
        pf_workspace_free(workspace);
    }
    assert_true(failures > 100);
    pf_model_free(model);
}

static void the_initial_state_reports_every_failed_allocation(void **state)
{
    (void)state;
    fail_each_allocation("coord x, y, z\nattitude R\nstate s\nconstraint x^2 + y^2 = 1\nconstraint 2*x^2 + 2*y^2 = 2\n"
                         "guess x = 2, y = x\ninit R = rotz(z), z = 1, s = x'",
                         false);
    fail_each_allocation("coord q[45]\nfor i in 2..45\nconstraint q[i] = q[i - 1] + 1\nend", false);
}

static void holonomy_reports_every_failed_allocation(void **state)
{
    (void)state;
    fail_each_allocation("input u = t\ncoord x, y, z, w, v\nbody b(mass = 1, center = [x, y, z])\nconstraint v = x^2\n"
                         "constraint a: z' = y*x'\nconstraint c: w' = u + 0*abs(x')\ninit y = 1",
                         true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_initial_state_reports_every_failed_allocation),
        cmocka_unit_test(holonomy_reports_every_failed_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
