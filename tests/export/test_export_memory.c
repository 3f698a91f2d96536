/* An export either says that memory ran out, or is whole. The linker sends arena_alloc and realloc here. */
#include "base/arena.h"
#include "pfaff.h"

#include <cmocka.h>
#include <stdlib.h>

void *__real_arena_alloc(Arena *arena, size_t count, size_t size);
void *__wrap_arena_alloc(Arena *arena, size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);
void *__wrap_realloc(void *memory, size_t size);

static long until_failure = -1;

static bool fails_now(void)
{
    return until_failure >= 0 && until_failure-- == 0;
}

void *__wrap_arena_alloc(Arena *arena, size_t count, size_t size)
{
    if (!fails_now())
        return __real_arena_alloc(arena, count, size);
    arena->failed = true;
    return NULL;
}

void *__wrap_realloc(void *memory, size_t size)
{
    return fails_now() ? NULL : __real_realloc(memory, size);
}

/* Every `stride`-th allocation fails in turn. */
static void fail_allocations(pf_export_options options, long stride)
{
    pf_model *model = NULL;
    pf_workspace *workspace = NULL;
    assert_int_equal(pf_model_parse("param L = 2\ninput u = t\ncoord x, z\nkinetic x'^2 + cos(x)^2*z'^2\n"
                                    "force x = u*abs(z)\nconstraint rod: sqrt(x^2 + z^2) = L\n"
                                    "when x > 2: L = 3\ninit x = 1\nguess z = 1",
                                    NULL, NULL, &model, NULL),
                     PF_OK);
    assert_int_equal(pf_workspace_new(model, PF_BACKEND_PORTABLE, &workspace, NULL), PF_OK);
    long failures = 0;
    for (bool has_failed = true; has_failed; failures += has_failed) {
        until_failure = failures * stride;
        pf_status status = pf_export(workspace, &options, NULL, NULL);
        has_failed = until_failure < 0;
        until_failure = -1;
        assert_int_equal(status, has_failed ? PF_NO_MEMORY : PF_OK);
    }
    assert_true(failures > 100);
    pf_workspace_free(workspace);
    pf_model_free(model);
}

static void an_fmu_reports_failed_allocations(void **state)
{
    (void)state;
    pf_export_options options = pf_export_defaults();
    options.kind = PF_EXPORT_FMU;
    options.path = "/dev/null";
    options.pilot = 0;
    options.sources_only = 1;
    fail_allocations(options, 1);
}

static void equations_report_failed_allocations(void **state)
{
    (void)state;
    pf_export_options options = pf_export_defaults();
    options.kind = PF_EXPORT_LATEX;
    fail_allocations(options, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_fmu_reports_failed_allocations),
                                       cmocka_unit_test(equations_report_failed_allocations)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
