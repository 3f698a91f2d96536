/* Long chains take operations, and nodes to build, in proportion to their length. */
#include "equations/rig.h"
#include "expr/walk.h"

/* Ten times the links may cost this many times as much. */
static const double LINEAR = 12;

static const char RODS[] = "coord x[N], y[N], z[N]\ngravity [0, 0, -10]\nlet p[0] = [0, 0, 0]\nfor k in 1..N\n"
                           "let p[k] = [x[k], y[k], z[k]]\nbody b[k](mass = 1000^mod(k, 2), center = p[k])\n"
                           "constraint dot(p[k] - p[k - 1], p[k] - p[k - 1]) = 1\nend";

/* The mass couples each bead to the next, so that M^-1 is dense. */
static const char HEAVY_RODS[] = "coord x[N], y[N]\ngravity [0, -10, 0]\nlet p[0] = [0, 0, 0]\nfor k in 1..N\n"
                                 "let p[k] = [x[k], y[k], 0]\nbody b[k](mass = 1, center = p[k])\n"
                                 "body middle[k](mass = 4, center = (p[k] + p[k - 1])/2)\n"
                                 "constraint dot(p[k] - p[k - 1], p[k] - p[k - 1]) = 1\nend";

/* Four-bars in a row, each with a row too many. */
static const char LOOPS[] =
    "coord a[N + 1], b[N]\ngravity [0, -10, 0]\nlet along(q) = [cos(q), sin(q), 0]\nfor k in 1..N + 1\n"
    "body crank[k](mass = 1, center = along(a[k])/2)\nend\nfor k in 1..N\n"
    "body coupler[k](mass = 1, inertia = diag(1, 1, 1), center = along(a[k]) + along(b[k])/2, rotation = rotz(b[k]))\n"
    "let gap[k] = along(a[k]) + along(b[k]) - along(a[k + 1]) - [1, 0, 0]\nconstraint gap[k] = 0\n"
    "constraint gap[k][1] + 2*gap[k][2] = 0\nend";

static const char TRAILERS[] =
    "coord x, y, a[N]\ngravity [1, 0, 0]\nlet ahead(q) = [cos(q), sin(q), 0]\nlet axle[1] = [x, y, 0]\nfor k in 2..N\n"
    "let axle[k] = axle[k - 1] - 1.5*ahead(a[k])\nend\nfor k in 1..N\n"
    "body b[k](mass = 3, inertia = diag(1, 1, 1), center = axle[k] + 0.3*ahead(a[k]), rotation = rotz(a[k]))\n"
    "constraint dot(axle[k]', ahead(a[k] + pi/2)) = 0\nend";

static void open_chain(Rig *rig, const char *model, int links)
{
    Arena arena = {0};
    Draws draws = {3};
    rig_open(rig, arena_printf(&arena, "const N = %d\n%s", links, model));
    arena_free(&arena);
    rig_shake(rig, &draws, model == LOOPS ? 0.05 : 1);
    for (int k = 0; model == LOOPS && k <= links; k++)
        rig->q[k] += 1;
    rig_unroll(rig);
}

static int nodes_under(Rig *rig, const Expr *results, int count)
{
    const Walk *walk = graph_walk(&rig->model.graph, results, count, NULL, NULL);
    assert_non_null(walk);
    return walk->count;
}

static void chains_agree_with_the_dense_solve(void **state)
{
    (void)state;
    const char *models[] = {RODS, HEAVY_RODS, LOOPS, TRAILERS};
    for (int k = 0; k < 4; k++) {
        Rig rig;
        open_chain(&rig, models[k], 24);
        const double *expected = rig_dense_motion(&rig);
        assert_true(rig_is_sound(&rig));
        assert_all_close(&rig, rig.solve.acceleration, expected, rig.n, 1e-9);
        assert_all_close(&rig, rig.solve.multiplier, expected + rig.n, rig.m, 1e-9);
        rig_close(&rig);
    }
}

static void chains_cost_in_proportion_to_their_length(void **state)
{
    (void)state;
    const char *models[] = {RODS, HEAVY_RODS, LOOPS};
    for (int k = 0; k < 3; k++) {
        Rig few, many;
        open_chain(&few, models[k], 100);
        open_chain(&many, models[k], 1000);
        assert_true(rig_is_sound(&many));
        assert_true(many.model.graph.count <= LINEAR * few.model.graph.count);
        assert_true(nodes_under(&many, many.solve.acceleration, many.n) <=
                    LINEAR * nodes_under(&few, few.solve.acceleration, few.n));
        assert_true(nodes_under(&many, many.solve.multiplier, many.m) <=
                    LINEAR * nodes_under(&few, few.solve.multiplier, few.m));
        rig_close(&few);
        rig_close(&many);
    }
}

/* M and A are both dense here. */
static void trailers_take_operations_in_proportion_to_their_number(void **state)
{
    (void)state;
    Rig few, many;
    open_chain(&few, TRAILERS, 10);
    open_chain(&many, TRAILERS, 100);
    assert_true(nodes_under(&many, many.solve.acceleration, many.n) <=
                LINEAR * nodes_under(&few, few.solve.acceleration, few.n));
    rig_close(&few);
    rig_close(&many);
}

static void a_large_dense_block_is_refused_before_it_is_built(void **state)
{
    (void)state;
    Rig rig;
    rig_open(&rig, "const N = 200\ncoord cart, x[N]\nkinetic cart'^2\nfor k in 1..N\nkinetic x[k]'^2\n"
                   "constraint x[k]' = sin(x[k])*cart'\nend");
    int nodes = rig.model.graph.count;
    Draws draws = {4};
    rig_shake(&rig, &draws, 1);
    UnrolledRequest request = rig_request(&rig);
    assert_int_not_equal(unrolled_solve(&request, &rig.solve, NULL), PF_OK);
    assert_int_equal(rig.model.graph.failure, GRAPH_TOO_LARGE);
    assert_true(rig.model.graph.count < 10 * nodes);
    rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(chains_agree_with_the_dense_solve),
                                       cmocka_unit_test(chains_cost_in_proportion_to_their_length),
                                       cmocka_unit_test(a_large_dense_block_is_refused_before_it_is_built),
                                       cmocka_unit_test(trailers_take_operations_in_proportion_to_their_number)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
