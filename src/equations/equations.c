#include "equations/equations.h"

#include "equations/free_motion.h"
#include "expr/rewrite.h"
#include "expr/walk.h"

#include <string.h>

/* Up to here one forward sweep gives all rows, and shares its nodes with the bodies' Jacobians. It costs n^2 along a
 * chain of n links, so beyond, each row gets a reverse sweep. */
enum { MOST_SPEEDS_SWEPT_FORWARD = 64 };

/* docs/limits.md states these. */
enum { MOST_ROW_OPERATIONS = 20000000, MOST_COUPLINGS = 2000000 };

/*   e'' + kd e' + kp e  for positions,   e' + kd e  for speeds.   A constraint has no gains. */
static RowEquation differentiate(Identities *identities, const Row *row)
{
    const Mechanism *mechanism = identities->mechanism;
    Graph *graph = mechanism->graph;
    Expr residual = without_what_cancels(identities, row->residual);
    if (row->level == LEVEL_ACCELERATION)
        return (RowEquation){.acceleration = residual};
    RowEquation equation = {.speed = residual};
    if (row->level == LEVEL_POSITION)
        equation = (RowEquation){.position = residual, .speed = expr_rate(graph, residual)};
    equation.acceleration = expr_rate(graph, equation.speed);
    const Constraint *constraint = &mechanism->constraints.items[row->constraint];
    if (constraint->is_track) {
        equation.acceleration = expr_add_product(graph, equation.acceleration, constraint->kd, equation.speed);
        equation.acceleration = expr_add_product(graph, equation.acceleration, constraint->kp, equation.position);
    }
    return equation;
}

/* Each row is swept alone, so what rows share counts for each: n rows on a growing sum cost n^2. */
static pf_status check_size_of_rows(const Mechanism *mechanism, const Row *rows, int count, pf_error *error)
{
    if ((double)count * mechanism->graph->count <= MOST_ROW_OPERATIONS)
        return PF_OK;
    for (int i = 0, total = 0; i < count; i++) {
        const Walk *walk = graph_walk(mechanism->graph, &rows[i].residual, 1, NULL, NULL);
        total += walk ? walk->count : 0;
        if (total > MOST_ROW_OPERATIONS)
            return FAIL_AT(error, mechanism->constraints.items[rows[i].constraint].place,
                           "the constraints' rows, each written out alone, pass the limit of %d operations",
                           MOST_ROW_OPERATIONS);
    }
    return PF_OK;
}

static pf_status derive_rows(Identities *identities, const Row *rows, int count, RowEquation *equations,
                             pf_error *error)
{
    const Mechanism *mechanism = identities->mechanism;
    Arena *scratch = identities->arena;
    Graph *graph = mechanism->graph;
    TRY(check_size_of_rows(mechanism, rows, count, error));
    Expr *speeds = NEW(scratch, Expr, count), *biases = NEW(scratch, Expr, count);
    SparseRow *slopes = NEW(scratch, SparseRow, count);
    if (!speeds || !biases || !slopes)
        return FAIL_NO_MEMORY(error);
    for (int i = 0; i < count; i++) {
        equations[i] = differentiate(identities, &rows[i]);
        TRY(graph_status(graph, mechanism->constraints.items[rows[i].constraint].place, error));
        speeds[i] = equations[i].speed;
        biases[i] = equations[i].acceleration;
    }
    expr_substitute(graph, biases, count, VAR_ACCELERATION, NULL);

    bool forward = mechanism->speed_count <= MOST_SPEEDS_SWEPT_FORWARD && !mechanism->trees.count;
    if (forward)
        expr_jacobian(graph, speeds, count, VAR_SPEED, NULL, mechanism->arena, slopes);
    for (int i = 0; i < count; i++) {
        if (rows[i].level == LEVEL_ACCELERATION)
            slopes[i] = expr_gradient(graph, &equations[i].acceleration, NULL, 1, VAR_ACCELERATION, mechanism->arena);
        else if (!forward)
            slopes[i] = expr_gradient(graph, &speeds[i], NULL, 1, VAR_SPEED, mechanism->arena);
        equations[i].coefficients = slopes[i];
        equations[i].target = expr_neg(graph, biases[i]);
        TRY(graph_status(graph, mechanism->constraints.items[rows[i].constraint].place, error));
    }
    return PF_OK;
}

/* M costs at least an operation for each speed in each momentum. Counting them is quick, and building them is not. */
static pf_status check_coupling(const Mechanism *mechanism, const FreeMotion *motion, pf_error *error)
{
    Graph *graph = mechanism->graph;
    if ((double)motion->momentum_count * mechanism->speed_count <= MOST_COUPLINGS)
        return PF_OK;
    for (int k = 0, total = 0; k < motion->momentum_count; k++) {
        const Walk *walk = graph_walk_using(graph, &motion->momenta[k], 1, USES(VAR_SPEED));
        for (int i = 0; walk && i < walk->count; i++)
            total += expr_is_variable(graph, walk->order[i], VAR_SPEED);
        if (total > MOST_COUPLINGS)
            return FAIL(
                error, PF_BAD_INPUT,
                "the mass matrix is too dense: the speeds in all momenta together pass the limit of %d; give each "
                "body coordinates of its own and join them by constraints, or import a URDF",
                MOST_COUPLINGS);
    }
    return PF_OK;
}

static pf_status derive_all(const Mechanism *mechanism, Equations *equations, Arena *scratch, pf_error *error)
{
    Graph *graph = mechanism->graph;
    for (int i = 0; i < mechanism->position_count; i++)
        equations->position_rates[i] = expr_rate(graph, expr_variable(graph, VAR_POSITION, i));
    Identities identities = {.mechanism = mechanism, .arena = scratch};
    TRY(free_motion_derive(&identities, equations->position_rates, equations->free_motion, error));
    TRY(graph_status(graph, (Place){0}, error));
    TRY(check_coupling(mechanism, equations->free_motion, error));
    TRY(derive_rows(&identities, mechanism->rows.items, mechanism->rows.count, equations->rows, error));
    TRY(derive_rows(&identities, mechanism->track_rows.items, mechanism->track_rows.count, equations->track_rows,
                    error));
    return arena_status(scratch, error);
}

pf_status equations_derive(const Mechanism *mechanism, Equations *equations, pf_error *error)
{
    Arena *arena = mechanism->arena, scratch = {0};
    *equations = (Equations){.mechanism = mechanism,
                             .position_rates = NEW(arena, Expr, mechanism->position_count),
                             .rows = NEW(arena, RowEquation, mechanism->rows.count),
                             .track_rows = NEW(arena, RowEquation, mechanism->track_rows.count),
                             .free_motion = NEW(arena, FreeMotion, 1)};
    TRY(arena_status(arena, error));
    pf_status status = derive_all(mechanism, equations, &scratch, error);
    arena_free(&scratch);
    return status;
}

pf_status equations_mass(const Equations *equations, Graph *graph, Arena *arena, SparseRow *lower, pf_error *error)
{
    const Mechanism *mechanism = equations->mechanism;
    Arena scratch = {0};
    Slopes slopes;
    memset(lower, 0, mechanism->speed_count * sizeof *lower);
    if (free_motion_slopes(equations->free_motion, graph, &scratch, NULL, &slopes))
        free_motion_add_mass(equations->free_motion, graph, arena, &slopes, mechanism->speed_count, lower);
    for (int t = 0; t < mechanism->trees.count; t++)
        add_tree_mass(graph, mechanism, &mechanism->trees.items[t], arena, lower);
    bool failed = scratch.failed || arena->failed;
    arena_free(&scratch);
    return failed ? FAIL_NO_MEMORY(error) : graph_status(graph, (Place){0}, error);
}

pf_status equations_force(const Equations *equations, Graph *graph, Expr *force, pf_error *error)
{
    const Mechanism *mechanism = equations->mechanism;
    const FreeMotion *motion = equations->free_motion;
    Arena scratch = {0};
    memcpy(force, motion->applied, mechanism->speed_count * sizeof *force);
    const Expr *efforts = free_motion_efforts(motion, graph, &scratch, NULL);
    if (efforts)
        free_motion_subtract(motion, graph, &scratch, efforts, force);
    for (int t = 0; t < mechanism->trees.count; t++)
        add_tree_force(graph, mechanism, &mechanism->trees.items[t], &scratch, force);
    bool failed = scratch.failed;
    arena_free(&scratch);
    return failed ? FAIL_NO_MEMORY(error) : graph_status(graph, (Place){0}, error);
}
