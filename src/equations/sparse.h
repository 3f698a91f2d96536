/* Sparse rows of expressions. A failure is the arena's or the graph's, and leaves rows empty. */
#ifndef EQUATIONS_SPARSE_H
#define EQUATIONS_SPARSE_H

#include "expr/derive.h"

/* Whether an expression is computed only when a parameter changes, and so costs nothing in a run. */
static inline bool is_fixed(const Graph *graph, Expr e)
{
    return !(expr_uses(graph, e) & ~USES(VAR_PARAMETER));
}

/* A folded constant remembers the size of its terms, and later sums that are rounding beside that fold to zero. An
 * elimination is stable though its terms cancel, and a refinement lives on that rounding, so both forget the size. */
static inline Expr as_computed(Graph *graph, Expr e)
{
    return expr_is_constant(graph, e) ? expr_constant(graph, graph->nodes[e].value) : e;
}

/* An empty row with room for `capacity` entries. Its columns are NULL when the arena fails. */
SparseRow sparse_reserve(Arena *arena, int capacity);

/* Leaves out a zero. */
void sparse_append(SparseRow *row, int column, Expr value);

SparseRow sparse_from_dense(Arena *arena, const Expr *values, int count);
Expr sparse_entry(SparseRow row, int column);

/* sum + row . x */
Expr sparse_add_dot(Graph *graph, Expr sum, SparseRow row, const Expr *x);

/* sum + |row| . |x| */
Expr sparse_add_magnitudes(Graph *graph, Expr sum, SparseRow row, const Expr *x);

/* x += factor row */
void sparse_add_scaled(Graph *graph, Expr *x, Expr factor, SparseRow row);

/* NULL when the arena fails. */
SparseRow *sparse_transpose(Arena *arena, const SparseRow *rows, int count, int columns);

/* Adds the lower triangle of left' right to `lower`. Both factors have `count` rows and `size` columns. */
void sparse_add_lower_product(Graph *graph, Arena *arena, const SparseRow *left, const SparseRow *right, int count,
                              int size, SparseRow *lower);

/* Sums entries that come in any order into one row, at a cost that does not depend on the number of columns. */
typedef struct RowSum {
    Expr *fixed, *varying; /* kept apart, so that the fixed terms make one */
    bool *touched;
    int *columns, count;
} RowSum;

bool row_sum_init(RowSum *sum, Arena *arena, int columns);
void row_sum_add(RowSum *sum, Graph *graph, int column, Expr value);
void row_sum_add_row(RowSum *sum, Graph *graph, Expr factor, SparseRow row);

/* The sum so far; the next starts from nothing. */
SparseRow row_sum_take(RowSum *sum, Graph *graph, Arena *arena);

#endif
