#include "equations/probe.h"

#include "base/draws.h"
#include "expr/rewrite.h"

#include <math.h>

/* A value this small beside its terms is their rounding. Sizes count only the largest term, hence the margin. */
static const double ROUNDING = 1e-13;

bool probe_init(Probe *probe, const UnrolledRequest *request, Arena *scratch)
{
    const Mechanism *mechanism = request->equations->mechanism;
    *probe = (Probe){.equations = request->equations,
                     .mechanism = mechanism,
                     .motion = request->equations->free_motion,
                     .graph = request->graph,
                     .arena = scratch,
                     .evaluator = {.graph = request->graph, .layout = request->layout, .variables = request->variables},
                     .least_position = NEW(scratch, double, mechanism->position_count),
                     .wants_tight_sizes = request->wants_tight_sizes,
                     .trees = NEW(scratch, Articulated *, mechanism->trees.count)};
    if (!probe->least_position || !probe->trees)
        return false;
    for (int c = 0; c < mechanism->coordinates.count; c++) {
        const Coordinate *coordinate = &mechanism->coordinates.items[c];
        for (int i = 0; coordinate->is_attitude && i < coordinate_position_count(coordinate); i++)
            probe->least_position[coordinate->position + i] = 1;
    }
    return true;
}

void probe_free(Probe *probe)
{
    evaluator_free(&probe->evaluator);
    evaluator_free(&probe->other_state);
}

void probe_limit_block(Probe *probe, int size)
{
    if (size > UNROLLED_MAX_BLOCK && !probe->graph->failure)
        probe->graph->failure = GRAPH_TOO_LARGE;
}

bool probe_is_rounding(Probe *probe, const ProbedRow *row, int entry)
{
    double value = probe_value(probe, row->coefficients.values[entry]);
    return isfinite(value) && fabs(value) <= ROUNDING * probe_value(probe, row->sizes[entry]);
}

bool probe_rows(Probe *probe, ProbedRow *rows, int count)
{
    int total = 0;
    for (int i = 0; i < count; i++)
        total += rows[i].coefficients.count;
    Expr *entries = NEW(probe->arena, Expr, total), *sizes = NEW(probe->arena, Expr, total);
    if (!entries || !sizes)
        return false;
    for (int i = 0, at = 0; i < count; i++) {
        rows[i].sizes = sizes + at;
        for (int k = 0; k < rows[i].coefficients.count; k++)
            entries[at++] = rows[i].coefficients.values[k];
    }
    expr_sizes(probe->graph, entries, total, probe->least_position, sizes);
    for (int i = 0; i < count; i++) {
        rows[i].vanishes = true;
        for (int k = 0; rows[i].vanishes && k < rows[i].coefficients.count; k++)
            rows[i].vanishes = probe_is_rounding(probe, &rows[i], k);
        rows[i].is_idle = rows[i].vanishes;
        for (int k = 0; rows[i].is_idle && k < rows[i].coefficients.count; k++)
            rows[i].is_idle = fabs(probe_value_elsewhere(probe, rows[i].coefficients.values[k])) <=
                              ROUNDING * probe_value_elsewhere(probe, rows[i].sizes[k]);
    }
    return !probe_failed(probe);
}

double probe_blur(Probe *probe, const ProbedRow *row, const double *weights)
{
    double own = 0, terms = 0;
    for (int k = 0; k < row->coefficients.count; k++) {
        double value = probe_value(probe, row->coefficients.values[k]), size = probe_value(probe, row->sizes[k]);
        own += weights[row->coefficients.columns[k]] * value * value;
        terms += weights[row->coefficients.columns[k]] * size * size;
    }
    return terms > own && isfinite(terms / own) ? terms / own : 1;
}

bool probe_elsewhere(Probe *probe, int seed, Evaluator *elsewhere)
{
    const Layout *layout = probe->evaluator.layout;
    double *variables = arena_copy(probe->arena, probe->evaluator.variables, (size_t)layout->total, sizeof(double));
    *elsewhere = (Evaluator){.graph = probe->graph, .layout = layout, .variables = variables};
    if (!variables)
        return false;
    Draws draws = {(uint64_t)seed};
    for (int i = layout->offset[VAR_TIME]; i < layout->offset[VAR_ACCELERATION]; i++)
        variables[i] += draw_sizeable(&draws) * (1 + 0.25 * fabs(variables[i]));
    for (int c = 0; c < probe->mechanism->coordinates.count; c++) {
        const Coordinate *coordinate = &probe->mechanism->coordinates.items[c];
        if (!coordinate->is_attitude)
            continue;
        double *q = variables + layout->offset[VAR_POSITION] + coordinate->position;
        double length = sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]);
        for (int i = 0; i < 4; i++)
            q[i] /= length;
    }
    return true;
}

double probe_value_elsewhere(Probe *probe, Expr e)
{
    if (!probe->other_state.variables && !probe_elsewhere(probe, 0, &probe->other_state))
        return NAN;
    return evaluator_value(&probe->other_state, e);
}

Articulated *probe_tree(Probe *probe, int tree)
{
    if (!probe->trees[tree])
        probe->trees[tree] =
            articulated_factor(probe->graph, probe->mechanism, &probe->mechanism->trees.items[tree], probe->arena);
    return probe->trees[tree];
}

const SparseRow *probe_mass(Probe *probe)
{
    int count = probe->mechanism->speed_count;
    if (!probe->mass && free_motion_slopes(probe->motion, probe->graph, probe->arena, NULL, &probe->slopes)) {
        probe->mass = NEW(probe->arena, SparseRow, count);
        for (int k = 0; k < probe->motion->count; k++)
            probe_limit_block(probe, probe->slopes.flows[k].count);
        if (!probe_failed(probe))
            free_motion_add_mass(probe->motion, probe->graph, probe->arena, &probe->slopes, count, probe->mass);
    }
    return probe_failed(probe) ? NULL : probe->mass;
}
