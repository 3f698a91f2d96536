#include "equations/reduction.h"

#include "expr/rewrite.h"

#include <math.h>
#include <stdlib.h>

/* Z'M Z fills in as the square of Z's rows, so a row that would be longer is left to the range-space method. */
enum { LONGEST_BASIS_ROW = 16, SAMPLES = 2 };

/* A pivot counts as steady when other states change it by no more than this part. */
static const double STEADY = 1e-9;

typedef struct Choice {
    Probe *probe;
    const ProbedRow *rows;
    Reduction *reduction;
    Evaluator samples[SAMPLES];
    int *row_counts; /* by speed: how many rows hold it */
    bool *is_held;   /* by speed: whether a solved row holds it */
} Choice;

/* A fixed mass is factored in the prologue, and then the range-space method is cheaper. */
static bool has_fixed_mass(Probe *probe)
{
    const FreeMotion *motion = probe->motion;
    Expr *direction = NEW(probe->arena, Expr, probe->mechanism->speed_count);
    Expr *slopes = NEW(probe->arena, Expr, motion->count);
    if (!direction || !slopes)
        return true;
    for (int i = 0; i < probe->mechanism->speed_count; i++)
        direction[i] = expr_constant(probe->graph, log(i + 3));
    expr_directional(probe->graph, motion->momenta, motion->momentum_count, VAR_SPEED, direction, slopes);
    expr_directional(probe->graph, motion->efforts + motion->momentum_count, motion->count - motion->momentum_count,
                     VAR_ACCELERATION, direction, slopes + motion->momentum_count);
    for (int k = 0; k < motion->count; k++)
        if (!is_fixed(probe->graph, slopes[k]))
            return false;
    return true;
}

static bool is_steady(Choice *choice, const ProbedRow *row, int entry)
{
    Expr pivot = row->coefficients.values[entry];
    double value = probe_value(choice->probe, pivot);
    if (probe_is_rounding(choice->probe, row, entry) || (expr_uses(choice->probe->graph, pivot) & USES_SWITCH))
        return false;
    for (int s = 0; s < SAMPLES && !is_fixed(choice->probe->graph, pivot); s++)
        if (!(fabs(evaluator_value(&choice->samples[s], pivot) - value) <= STEADY * fabs(value)))
            return false;
    return isfinite(value);
}

/* Of the steady entries, the one whose speed is in fewest rows; -1 for none. */
static int choose_entry(Choice *choice, const ProbedRow *row)
{
    int best = -1;
    for (int k = 0; k < row->coefficients.count; k++) {
        int speed = row->coefficients.columns[k];
        bool is_rarer = best < 0 || choice->row_counts[speed] < choice->row_counts[row->coefficients.columns[best]];
        if (!choice->is_held[speed] && is_rarer && is_steady(choice, row, k))
            best = k;
    }
    return best;
}

/*   Z[speed] = -(the rest of the row) Z / pivot */
static void solve_row(Choice *choice, int index)
{
    Probe *probe = choice->probe;
    Graph *graph = probe->graph;
    Reduction *reduction = choice->reduction;
    const ProbedRow *row = &choice->rows[index];
    int entry = row->vanishes || row->row->level == LEVEL_ACCELERATION ? -1 : choose_entry(choice, row);
    if (entry < 0)
        return;
    int speed = row->coefficients.columns[entry];
    SparseRow itself = reduction->basis[speed], rest;
    reduction->basis[speed] = (SparseRow){0};
    expr_jacobian(graph, &row->equation->speed, 1, VAR_SPEED, reduction->basis, probe->arena, &rest);
    if (rest.count > LONGEST_BASIS_ROW) {
        reduction->basis[speed] = itself;
        return;
    }
    Expr pivot = row->coefficients.values[entry], inverse = expr_div(graph, EXPR_ONE, pivot);
    for (int k = 0; k < rest.count; k++)
        rest.values[k] = expr_mul(graph, expr_neg(graph, inverse), rest.values[k]);
    reduction->basis[speed] = rest;
    reduction->solved[reduction->count++] = (SolvedRow){index, speed, inverse};
    reduction->is_solved[index] = true;
    for (int k = 0; k < row->coefficients.count; k++)
        choice->is_held[row->coefficients.columns[k]] = true;

    Expr shrinkage = expr_scale(graph, probe_value(probe, pivot), inverse);
    reduction->condition = expr_add(graph, reduction->condition, expr_unary(graph, OP_ABS, shrinkage));
}

typedef struct Candidate {
    int length, row;
} Candidate;

static int shortest_first(const void *first, const void *second)
{
    const Candidate *a = first, *b = second;
    return a->length != b->length ? a->length - b->length : a->row - b->row;
}

static void solve_rows(Choice *choice, int count)
{
    Candidate *candidates = NEW(choice->probe->arena, Candidate, count);
    if (!candidates)
        return;
    for (int i = 0; i < count; i++) {
        SparseRow row = choice->rows[i].coefficients;
        candidates[i] = (Candidate){row.count, i};
        for (int k = 0; k < row.count; k++)
            choice->row_counts[row.columns[k]]++;
    }
    qsort(candidates, (size_t)count, sizeof *candidates, shortest_first);
    for (int i = 0; i < count && !probe_failed(choice->probe); i++)
        solve_row(choice, candidates[i].row);
}

/* Where branches cross, a position row comes to depend on others. Beside solved rows that would look like a row that
 * shrinks, which the condition sees too late. */
static bool hides_crossings(Probe *probe, const Reduction *reduction, const ProbedRow *rows, int count)
{
    bool *is_pivot = NEW(probe->arena, bool, probe->mechanism->speed_count);
    if (!is_pivot)
        return true;
    for (int s = 0; s < reduction->count; s++)
        is_pivot[reduction->solved[s].speed] = rows[reduction->solved[s].row].row->level == LEVEL_POSITION;
    for (int i = 0; i < count; i++) {
        if (reduction->is_solved[i] || rows[i].vanishes || rows[i].row->level != LEVEL_POSITION)
            continue;
        for (int k = 0; k < rows[i].coefficients.count; k++)
            if (is_pivot[rows[i].coefficients.columns[k]])
                return true;
    }
    return false;
}

static bool reduce_rows(Probe *probe, Reduction *reduction, const ProbedRow *rows, int count)
{
    RowSum sum;
    Expr *speeds = NEW(probe->arena, Expr, count);
    SparseRow *slopes = NEW(probe->arena, SparseRow, count);
    reduction->rows = NEW(probe->arena, ProbedRow, count);
    if (!speeds || !slopes || !reduction->rows || !row_sum_init(&sum, probe->arena, probe->mechanism->speed_count))
        return false;
    for (int i = 0; i < count; i++)
        if (!reduction->is_solved[i] && !rows[i].is_idle)
            speeds[i] = rows[i].equation->speed;
    expr_jacobian(probe->graph, speeds, count, VAR_SPEED, reduction->basis, probe->arena, slopes);
    for (int i = 0; i < count; i++) {
        if (!rows[i].is_idle && rows[i].row->level == LEVEL_ACCELERATION) {
            SparseRow row = rows[i].coefficients;
            for (int k = 0; k < row.count; k++)
                row_sum_add_row(&sum, probe->graph, row.values[k], reduction->basis[row.columns[k]]);
            slopes[i] = row_sum_take(&sum, probe->graph, probe->arena);
        }
        reduction->rows[i] = (ProbedRow){.equation = rows[i].equation, .row = rows[i].row, .coefficients = slopes[i]};
    }
    if (!probe_rows(probe, reduction->rows, count))
        return false;
    for (int i = 0; i < count; i++)
        reduction->rows[i].vanishes |= rows[i].vanishes;
    return true;
}

bool reduction_choose(Probe *probe, const ProbedRow *rows, int count, Reduction *reduction)
{
    *reduction = (Reduction){0};
    if (!count || probe->mechanism->trees.count || has_fixed_mass(probe))
        return !probe_failed(probe);

    Arena *arena = probe->arena;
    int speed_count = probe->mechanism->speed_count;
    *reduction = (Reduction){.solved = NEW(arena, SolvedRow, count),
                             .is_solved = NEW(arena, bool, count),
                             .basis = NEW(arena, SparseRow, speed_count)};
    Choice choice = {.probe = probe,
                     .rows = rows,
                     .reduction = reduction,
                     .row_counts = NEW(arena, int, speed_count),
                     .is_held = NEW(arena, bool, speed_count)};
    for (int s = 0; s < SAMPLES; s++)
        probe_elsewhere(probe, s, &choice.samples[s]);
    for (int i = 0; i < speed_count && !arena->failed; i++) {
        reduction->basis[i] = sparse_reserve(arena, 1);
        sparse_append(&reduction->basis[i], i, EXPR_ONE);
    }
    if (!arena->failed)
        solve_rows(&choice, count);
    for (int s = 0; s < SAMPLES; s++)
        evaluator_free(&choice.samples[s]);

    if (probe_failed(probe) || hides_crossings(probe, reduction, rows, count))
        *reduction = (Reduction){0};
    return reduction->count ? reduce_rows(probe, reduction, rows, count) : !probe_failed(probe);
}

/* b - A x. Through the row's own expression, it shares its nodes with the bodies' accelerations. */
static Expr shortfall(Graph *graph, const ProbedRow *row, bool is_motion, Expr target, const Expr *x)
{
    Expr residual = row->equation->acceleration;
    if (is_motion) {
        expr_substitute(graph, &residual, 1, VAR_ACCELERATION, x);
        return expr_neg(graph, residual);
    }
    expr_directional(graph, &row->equation->acceleration, 1, VAR_ACCELERATION, x, &residual);
    return expr_sub(graph, target, residual);
}

void reduction_particular(Probe *probe, const Reduction *reduction, const ProbedRow *rows, int count, bool is_motion,
                          Expr *targets, Expr *particular)
{
    Graph *graph = probe->graph;
    for (int s = 0; s < reduction->count; s++) {
        SolvedRow solved = reduction->solved[s];
        Expr missing = shortfall(graph, &rows[solved.row], is_motion, targets[solved.row], particular);
        particular[solved.speed] = expr_mul(graph, solved.inverse, missing);
    }
    for (int i = 0; i < count; i++)
        targets[i] =
            reduction->rows[i].vanishes ? EXPR_ZERO : shortfall(graph, &rows[i], is_motion, targets[i], particular);
}
