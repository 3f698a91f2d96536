/* Minimises  d'H d/2 + g'd,  from H = 1 and g = lambda, by removing one d at a time:  d[k] = -l . d - g[k] w.
 * For a tied row l is given and w = 0; for a free one w = 1/H[k][k] and l = w H[k]. H stays as sparse as the
 * factor of the rows, where a basis of the dependencies would be dense along a chain. */
#include "equations/least_norm.h"

#include "equations/symmetric.h"

/* H is formed from squares, so rows of very different sizes make it lose digits. Past this, a second pass gains them.
 */
static const double LARGEST_UNREFINED = 1e4;

typedef struct Removal {
    int row;
    Expr weight;
    SparseRow column;
} Removal;

typedef struct Minimiser {
    Probe *probe;
    Symmetric hessian;
    LIST(Removal) removals;
    bool is_stiff;
} Minimiser;

/* H -= l h' + h l' */
static void subtract_both_products(Symmetric *hessian, Graph *graph, SparseRow l, SparseRow h)
{
    for (int i = 0; i < l.count && !graph->failure; i++)
        for (int j = 0; j < h.count; j++) {
            Expr product = expr_mul(graph, l.values[i], h.values[j]);
            symmetric_add(hessian, graph, l.columns[i], h.columns[j],
                          expr_scale(graph, l.columns[i] == h.columns[j] ? -2 : -1, product));
        }
}

/* H += factor l l' */
static void add_square(Symmetric *hessian, Graph *graph, Expr factor, SparseRow l)
{
    for (int i = 0; i < l.count && !graph->failure; i++) {
        Expr scaled = expr_mul(graph, factor, l.values[i]);
        for (int j = 0; j <= i; j++)
            symmetric_add(hessian, graph, l.columns[i], l.columns[j], expr_mul(graph, scaled, l.values[j]));
    }
}

static bool remove_row(Minimiser *minimiser, const NullStep *step, const bool *moves)
{
    Graph *graph = minimiser->probe->graph;
    Arena *arena = minimiser->probe->arena;
    Symmetric *hessian = &minimiser->hessian;
    SparseRow h = symmetric_row(hessian, step->row), given = step->is_free ? h : step->column;
    Expr diagonal = hessian->diagonal[step->row];
    Removal removal = {.row = step->row,
                       .weight = step->is_free ? expr_div(graph, EXPR_ONE, diagonal) : EXPR_ZERO,
                       .column = sparse_reserve(arena, given.count)};
    for (int k = 0; k < given.count; k++)
        if (moves[given.columns[k]])
            sparse_append(&removal.column, given.columns[k],
                          expr_mul(graph, step->is_free ? removal.weight : EXPR_ONE, given.values[k]));
    if (step->is_free) {
        add_square(hessian, graph, expr_neg(graph, removal.weight), h);
        minimiser->is_stiff |= probe_value(minimiser->probe, diagonal) > LARGEST_UNREFINED;
    } else {
        add_square(hessian, graph, diagonal, removal.column);
        subtract_both_products(hessian, graph, removal.column, h);
    }
    hessian->removed[step->row] = true;
    return PUSH(arena, minimiser->removals, removal);
}

static bool shorten(const Minimiser *minimiser, Expr *multipliers)
{
    Graph *graph = minimiser->probe->graph;
    Expr *d = arena_copy(minimiser->probe->arena, multipliers, (size_t)minimiser->hessian.size, sizeof *d);
    if (!d)
        return false;
    const Removal *removals = minimiser->removals.items;
    for (int k = 0; k < minimiser->removals.count; k++)
        sparse_add_scaled(graph, d, expr_neg(graph, d[removals[k].row]), removals[k].column);
    for (int k = minimiser->removals.count - 1; k >= 0; k--) {
        int row = removals[k].row;
        Expr own = expr_mul(graph, removals[k].weight, d[row]);
        d[row] = as_computed(graph, expr_neg(graph, sparse_add_dot(graph, own, removals[k].column, d)));
        multipliers[row] = as_computed(graph, expr_add(graph, multipliers[row], d[row]));
    }
    return true;
}

bool least_norm(Probe *probe, const NullStep *steps, int step_count, int row_count, Expr *multipliers)
{
    Minimiser minimiser = {.probe = probe};
    bool *moves = NEW(probe->arena, bool, row_count);
    if (!moves || !symmetric_init(&minimiser.hessian, probe->arena, row_count))
        return false;
    for (int s = step_count - 1; s >= 0; s--) {
        moves[steps[s].row] = steps[s].is_free;
        for (int k = 0; k < steps[s].column.count; k++)
            moves[steps[s].row] |= moves[steps[s].column.columns[k]];
        minimiser.hessian.diagonal[steps[s].row] = EXPR_ONE;
    }
    for (int s = 0; s < step_count; s++)
        if (moves[steps[s].row] && !remove_row(&minimiser, &steps[s], moves))
            return false;
    return shorten(&minimiser, multipliers) && (!minimiser.is_stiff || shorten(&minimiser, multipliers));
}
