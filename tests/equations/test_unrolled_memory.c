/* Whichever allocation fails, deriving and unrolling say so, and neither crash nor give a wrong result. The linker
 * sends this program's arena_alloc here, so that each request can fail and not only each block. */
#include "equations/rig.h"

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

static pf_status build_everything(Rig *rig)
{
    UnrolledProjection projection;
    UnrolledRequest request = rig_request(rig);
    SparseRow lower[16];
    Expr force[16];
    TRY(equations_derive(&rig->model.mechanism, &rig->equations, NULL));
    TRY(equations_mass(&rig->equations, &rig->model.graph, &rig->model.arena, lower, NULL));
    TRY(equations_force(&rig->equations, &rig->model.graph, force, NULL));
    TRY(unrolled_solve(&request, &rig->solve, NULL));
    return unrolled_projection(&request, LEVEL_SPEED, &projection, NULL);
}

static void every_failed_allocation_is_reported(void **state)
{
    (void)state;
    const char *models[] = {
        "coord x, y, a, b\nbody d(mass = 1, inertia = diag(1, 2, 1), center = [x + cos(a), y, 0],\n"
        "rotation = rotz(a)*roty(b))\nlet slip = [x' - b'*cos(a), y' - b'*sin(a)]\nconstraint slip = 0\n"
        "constraint slip[1] + slip[2] = 0\nnonideal a = reaction(x)\ntrack a' = 1",
        "coord x, y\nkinetic x'^2\nconstraint x = y\nconstraint 2*x = 2*y\ntrack x = t\nactuate y(limit = 1)",
        "import \"arm.urdf\"\nconstraint center(forearm)[1] = 0\ntrack elbow = 0\nactuate elbow, wrist",
        "import \"arm.urdf\"\nbody load(mass = 1, center = center(forearm))\nconstraint wrist = 1e5*elbow"};
    for (int k = 0; k < 4; k++) {
        long failures = 0;
        for (bool has_failed = true; has_failed; failures += has_failed) {
            Rig rig;
            Draws draws = {5};
            rig_open(&rig, models[k]);
            rig_shake(&rig, &draws, 1);
            until_failure = failures;
            pf_status status = build_everything(&rig);
            has_failed = until_failure < 0;
            until_failure = -1;
            assert_int_equal(status, has_failed ? PF_NO_MEMORY : PF_OK);
            rig_close(&rig);
        }
        assert_true(failures > 100);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_failed_allocation_is_reported)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
