#include "expr/store.h"

#include "expr/walk.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 1024 };

/* A constant that is at most this many times smaller than its terms counts as an ordinary number, and so is
 * shared with every equal one. */
static const double HARMLESS_CANCELLATION = 16;

void graph_fail(Graph *graph, GraphFailure failure)
{
    if (graph->failure == GRAPH_SOUND)
        graph->failure = failure;
}

/* Bucket 0 means empty: the constant zero is never looked up. */
static Expr *bucket_of(const Graph *graph, Node key)
{
    uint64_t hash = ((uint64_t)(uint32_t)key.a << 8 | key.op) * 0x9E3779B97F4A7C15U;
    hash = (hash ^ (hash >> 29) ^ ((uint64_t)(uint32_t)key.c << 32 | (uint32_t)key.b)) * 0xD6E8FEB86659FD93U;
    uint32_t mask = (uint32_t)graph->bucket_count - 1;
    for (uint32_t at = (uint32_t)((hash ^ (hash << 24)) >> 36) & mask;; at = (at + 1) & mask) {
        const Node *node = &graph->nodes[graph->buckets[at]];
        if (!graph->buckets[at] || (node->a == key.a && node->b == key.b && node->op == key.op && node->c == key.c))
            return &graph->buckets[at];
    }
}

static bool reserve(Graph *graph, int capacity)
{
    Node *nodes = realloc(graph->nodes, (size_t)capacity * sizeof *nodes);
    if (nodes)
        graph->nodes = nodes;
    Expr *rates = realloc(graph->rates, (size_t)capacity * sizeof *rates);
    if (rates)
        graph->rates = rates;
    Expr *buckets = calloc(2 * (size_t)capacity, sizeof *buckets);
    if (!nodes || !rates || !buckets) {
        free(buckets);
        graph_fail(graph, GRAPH_NO_MEMORY);
        return false;
    }
    free(graph->buckets);
    graph->buckets = buckets;
    graph->bucket_count = 2 * capacity;
    graph->capacity = capacity;
    for (Expr e = 1; e < graph->count; e++)
        *bucket_of(graph, nodes[e]) = e;
    return true;
}

static Expr intern(Graph *graph, Node node)
{
    if (graph->failure)
        return EXPR_ZERO;
    Expr *bucket = bucket_of(graph, node);
    if (*bucket)
        return *bucket;
    if (graph->count >= GRAPH_MAX_NODES) {
        graph_fail(graph, GRAPH_TOO_LARGE);
        return EXPR_ZERO;
    }
    if (graph->count == graph->capacity) {
        /* Small graphs grow faster, since each growth hashes every node again. */
        if (!reserve(graph, graph->capacity * (graph->capacity < 16 * FIRST_CAPACITY ? 4 : 2)))
            return EXPR_ZERO;
        bucket = bucket_of(graph, node);
    }
    graph->nodes[graph->count] = node;
    graph->rates[graph->count] = RATE_UNKNOWN;
    return *bucket = graph->count++;
}

Expr graph_intern(Graph *graph, Op op, Expr a, Expr b, Expr c)
{
    int arity = op_arity(op);
    Uses uses = op == OP_VARIABLE ? USES(a) : expr_uses(graph, a);
    uses |= arity > 1 ? expr_uses(graph, b) : 0;
    uses |= arity > 2 ? expr_uses(graph, c) : 0;
    uses |= op == OP_SWITCH ? USES_SWITCH : 0;
    return intern(graph, (Node){.op = (uint8_t)op, .uses = (uint16_t)uses, .a = a, .b = b, .c = c});
}

Expr graph_find(const Graph *graph, Op op, Expr a, Expr b)
{
    return *bucket_of(graph, (Node){.op = (uint8_t)op, .a = a, .b = b, .c = 0});
}

Expr graph_intern_constant(Graph *graph, double value, double size)
{
    if (value == 0)
        return EXPR_ZERO;
    Node node = {.op = OP_CONSTANT, .value = value};
    if (size > HARMLESS_CANCELLATION * fabs(value) && size < FLT_MAX) {
        float rounded = (float)size;
        memcpy(&node.a, &rounded, sizeof rounded);
    }
    return intern(graph, node);
}

double expr_constant_size(const Graph *graph, Expr constant)
{
    float size = 0;
    memcpy(&size, &graph->nodes[constant].a, sizeof size);
    return fmax(size, fabs(graph->nodes[constant].value));
}

pf_status graph_init(Graph *graph, pf_error *error)
{
    *graph = (Graph){0};
    if (!reserve(graph, FIRST_CAPACITY)) {
        graph_free(graph);
        return FAIL_NO_MEMORY(error);
    }
    graph->nodes[EXPR_ZERO] = (Node){.op = OP_CONSTANT, .value = 0};
    graph->rates[EXPR_ZERO] = EXPR_ZERO;
    graph->count = 1;
    graph_intern_constant(graph, 1, 1);
    return PF_OK;
}

pf_status graph_copy(Graph *copy, const Graph *graph, pf_error *error)
{
    *copy = (Graph){.failure = graph->failure};
    COPY_LIST(&copy->arena, copy->arrays, graph->arrays);
    COPY_LIST(&copy->arena, copy->switches, graph->switches);
    COPY_LIST(&copy->arena, copy->defined_rates, graph->defined_rates);
    if (!reserve(copy, graph->capacity) || copy->arena.failed) {
        graph_free(copy);
        return FAIL_NO_MEMORY(error);
    }
    copy->count = graph->count;
    memcpy(copy->nodes, graph->nodes, (size_t)graph->count * sizeof *graph->nodes);
    memcpy(copy->rates, graph->rates, (size_t)graph->count * sizeof *graph->rates);
    memcpy(copy->buckets, graph->buckets, (size_t)graph->bucket_count * sizeof *graph->buckets);
    return PF_OK;
}

void graph_free(Graph *graph)
{
    free(graph->nodes);
    free(graph->rates);
    free(graph->buckets);
    walk_free(graph->walk);
    arena_free(&graph->arena);
    *graph = (Graph){0};
}

pf_status graph_status(const Graph *graph, Place place, pf_error *error)
{
    switch (graph->failure) {
    case GRAPH_SOUND:
        return PF_OK;
    case GRAPH_TOO_LARGE:
        return FAIL_AT(error, place, "the model's expressions grow past the limit of %d operations", GRAPH_MAX_NODES);
    case GRAPH_NO_RATE:
        return FAIL_AT(error, place,
                       "this needs a time derivative that does not exist: that of an acceleration, a reaction or a "
                       "control, or the fourth of an input");
    default:
        return FAIL_NO_MEMORY(error);
    }
}

int graph_add_array(Graph *graph, const double *values, int count)
{
    if (PUSH(&graph->arena, graph->arrays, (DataArray){values, count}))
        return graph->arrays.count - 1;
    graph_fail(graph, GRAPH_NO_MEMORY);
    return 0;
}
