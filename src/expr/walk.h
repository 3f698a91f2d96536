/* Visits part of a graph without recursion: chains are deep. */
#ifndef EXPR_WALK_H
#define EXPR_WALK_H

#include "expr/graph.h"

/* A graph has one walk at a time: the next graph_walk, which derivatives and rewrites also call, replaces it. */
typedef struct Walk {
    Expr *order; /* the nodes reached, operands first */
    int count;
    Expr *memo; /* by node, for the caller; zero for each node in `order` */

    uint32_t *visited, stamp;
    Expr *stack;
    int capacity;
} Walk;

/* Whether to visit a node, and what lies under it. */
typedef bool (*WalkFilter)(const Graph *graph, Expr e, const void *context);

/* NULL when the graph has failed. A NULL filter visits everything. */
Walk *graph_walk(Graph *graph, const Expr *roots, int count, WalkFilter filter, const void *context);

/* Visits the nodes that use any of `uses`. */
Walk *graph_walk_using(Graph *graph, const Expr *roots, int count, Uses uses);

/* Only for nodes that existed when the walk began. */
static inline bool walk_reached(const Walk *walk, Expr e)
{
    return walk->visited[e] == walk->stamp;
}

void walk_free(Walk *walk);

#endif
