/* How nodes are stored and shared. Private to src/expr: everyone else builds through the folding constructors. */
#ifndef EXPR_STORE_H
#define EXPR_STORE_H

#include "expr/graph.h"

enum { RATE_UNKNOWN = -1 };

/* The one node with these members, made if there is none. */
Expr graph_intern(Graph *graph, Op op, Expr a, Expr b, Expr c);

/* That node, or EXPR_ZERO when there is none. */
Expr graph_find(const Graph *graph, Op op, Expr a, Expr b);

Expr graph_intern_constant(Graph *graph, double value, double size);

/* Keeps the first failure. */
void graph_fail(Graph *graph, GraphFailure failure);

/* Whether an expression stays the same until a parameter changes. */
static inline bool expr_is_fixed(const Graph *graph, Expr e)
{
    return !(expr_uses(graph, e) & ~USES(VAR_PARAMETER));
}

#endif
