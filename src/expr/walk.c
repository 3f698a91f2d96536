#include "expr/walk.h"

#include "expr/store.h"

#include <stdlib.h>

void walk_free(Walk *walk)
{
    if (walk)
        free(walk->visited);
    free(walk);
}

static Walk *begin_walk(Graph *graph)
{
    if (!graph->walk)
        graph->walk = calloc(1, sizeof *graph->walk);
    Walk *walk = graph->walk;
    if (walk && (walk->capacity < graph->count || walk->stamp == UINT32_MAX)) {
        size_t capacity = (size_t)graph->capacity;
        free(walk->visited);
        walk->visited = calloc(4 * capacity, sizeof *walk->visited);
        walk->stamp = 0;
        walk->capacity = 0;
        if (walk->visited) {
            walk->capacity = graph->capacity;
            walk->memo = (Expr *)walk->visited + capacity;
            walk->order = walk->memo + capacity;
            walk->stack = walk->order + capacity;
        }
    }
    if (!walk || !walk->visited) {
        graph_fail(graph, GRAPH_NO_MEMORY);
        return NULL;
    }
    walk->stamp++;
    walk->count = 0;
    return walk;
}

static inline bool enter(const Graph *graph, Walk *walk, Expr e, WalkFilter filter, const void *context, int *depth)
{
    if (walk_reached(walk, e) || (filter && !filter(graph, e, context)))
        return false;
    walk->visited[e] = walk->stamp;
    walk->stack[(*depth)++] = e;
    return true;
}

static inline Walk *walk_from(Graph *graph, const Expr *roots, int count, WalkFilter filter, const void *context)
{
    Walk *walk = graph->failure ? NULL : begin_walk(graph);
    for (int root = 0; walk && root < count; root++) {
        int depth = 0;
        enter(graph, walk, roots[root], filter, context, &depth);
        while (depth) {
            Expr e = walk->stack[depth - 1];
            Node node = graph->nodes[e];
            int arity = op_arity(node.op);
            if ((arity > 0 && enter(graph, walk, node.a, filter, context, &depth)) ||
                (arity > 1 && enter(graph, walk, node.b, filter, context, &depth)) ||
                (arity > 2 && enter(graph, walk, node.c, filter, context, &depth)))
                continue;
            depth--;
            walk->memo[e] = EXPR_ZERO;
            walk->order[walk->count++] = e;
        }
    }
    return walk;
}

Walk *graph_walk(Graph *graph, const Expr *roots, int count, WalkFilter filter, const void *context)
{
    return walk_from(graph, roots, count, filter, context);
}

static bool uses_any(const Graph *graph, Expr e, const void *uses)
{
    return expr_uses(graph, e) & *(const Uses *)uses;
}

Walk *graph_walk_using(Graph *graph, const Expr *roots, int count, Uses uses)
{
    return walk_from(graph, roots, count, uses_any, &uses);
}
