#include "equations/sparse.h"

#include <stdlib.h>

SparseRow sparse_reserve(Arena *arena, int capacity)
{
    int *room = NEW(arena, int, 2 * (size_t)capacity);
    return (SparseRow){.columns = room, .values = room ? room + capacity : NULL};
}

void sparse_append(SparseRow *row, int column, Expr value)
{
    if (value == EXPR_ZERO || !row->columns)
        return;
    row->columns[row->count] = column;
    row->values[row->count++] = value;
}

SparseRow sparse_from_dense(Arena *arena, const Expr *values, int count)
{
    int nonzero = 0;
    for (int i = 0; i < count; i++)
        nonzero += values[i] != EXPR_ZERO;
    SparseRow row = sparse_reserve(arena, nonzero);
    for (int i = 0; i < count; i++)
        sparse_append(&row, i, values[i]);
    return row;
}

static int by_value(const void *a, const void *b)
{
    return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

Expr sparse_entry(SparseRow row, int column)
{
    const int *found = row.count ? bsearch(&column, row.columns, (size_t)row.count, sizeof column, by_value) : NULL;
    return found ? row.values[found - row.columns] : EXPR_ZERO;
}

Expr sparse_add_dot(Graph *graph, Expr sum, SparseRow row, const Expr *x)
{
    for (int k = 0; k < row.count; k++)
        sum = expr_add_product(graph, sum, row.values[k], x[row.columns[k]]);
    return sum;
}

Expr sparse_add_magnitudes(Graph *graph, Expr sum, SparseRow row, const Expr *x)
{
    for (int k = 0; k < row.count; k++)
        sum = expr_add_product(graph, sum, expr_unary(graph, OP_ABS, row.values[k]),
                               expr_unary(graph, OP_ABS, x[row.columns[k]]));
    return sum;
}

void sparse_add_scaled(Graph *graph, Expr *x, Expr factor, SparseRow row)
{
    for (int k = 0; factor != EXPR_ZERO && k < row.count; k++)
        x[row.columns[k]] = expr_add_product(graph, x[row.columns[k]], factor, row.values[k]);
}

SparseRow *sparse_transpose(Arena *arena, const SparseRow *rows, int count, int columns)
{
    SparseRow *transposed = NEW(arena, SparseRow, columns);
    if (!transposed)
        return NULL;
    for (int i = 0; i < count; i++)
        for (int k = 0; k < rows[i].count; k++)
            transposed[rows[i].columns[k]].count++;
    for (int j = 0; j < columns; j++)
        if (transposed[j].count)
            transposed[j] = sparse_reserve(arena, transposed[j].count);
    for (int i = 0; i < count; i++)
        for (int k = 0; k < rows[i].count; k++)
            sparse_append(&transposed[rows[i].columns[k]], i, rows[i].values[k]);
    return arena->failed ? NULL : transposed;
}

void sparse_add_lower_product(Graph *graph, Arena *arena, const SparseRow *left, const SparseRow *right, int count,
                              int size, SparseRow *lower)
{
    RowSum sum;
    const SparseRow *by_column = sparse_transpose(arena, left, count, size);
    if (!by_column || !row_sum_init(&sum, arena, size))
        return;
    for (int i = 0; i < size && !graph->failure; i++) {
        if (!by_column[i].count)
            continue;
        row_sum_add_row(&sum, graph, EXPR_ONE, lower[i]);
        for (int k = 0; k < by_column[i].count; k++) {
            SparseRow row = right[by_column[i].columns[k]];
            while (row.count && row.columns[row.count - 1] > i)
                row.count--;
            row_sum_add_row(&sum, graph, by_column[i].values[k], row);
        }
        lower[i] = row_sum_take(&sum, graph, arena);
    }
}

bool row_sum_init(RowSum *sum, Arena *arena, int columns)
{
    *sum = (RowSum){.fixed = NEW(arena, Expr, columns),
                    .varying = NEW(arena, Expr, columns),
                    .touched = NEW(arena, bool, columns),
                    .columns = NEW(arena, int, columns)};
    return sum->fixed && sum->varying && sum->touched && sum->columns;
}

void row_sum_add(RowSum *sum, Graph *graph, int column, Expr value)
{
    if (!sum->touched[column])
        sum->columns[sum->count++] = column;
    sum->touched[column] = true;
    Expr *part = is_fixed(graph, value) ? &sum->fixed[column] : &sum->varying[column];
    *part = expr_add(graph, *part, value);
}

void row_sum_add_row(RowSum *sum, Graph *graph, Expr factor, SparseRow row)
{
    for (int k = 0; k < row.count; k++)
        row_sum_add(sum, graph, row.columns[k], expr_mul(graph, factor, row.values[k]));
}

SparseRow row_sum_take(RowSum *sum, Graph *graph, Arena *arena)
{
    SparseRow row = sparse_reserve(arena, sum->count);
    qsort(sum->columns, (size_t)sum->count, sizeof *sum->columns, by_value);
    for (int k = 0; k < sum->count; k++) {
        int column = sum->columns[k];
        sparse_append(&row, column, expr_add(graph, sum->fixed[column], sum->varying[column]));
        sum->fixed[column] = sum->varying[column] = EXPR_ZERO;
        sum->touched[column] = false;
    }
    sum->count = 0;
    return row;
}
