#include "expr/evaluate.h"

#include "expr/store.h"
#include "expr/walk.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool follow_graph(Evaluator *evaluator)
{
    if (evaluator->capacity >= evaluator->graph->count)
        return true;
    size_t capacity = (size_t)evaluator->graph->capacity, old = (size_t)evaluator->capacity;
    double *values = realloc(evaluator->values, capacity * sizeof *values);
    if (values)
        evaluator->values = values;
    uint8_t *known = realloc(evaluator->known, capacity);
    if (known)
        evaluator->known = known;
    if (!values || !known) {
        graph_fail(evaluator->graph, GRAPH_NO_MEMORY);
        return false;
    }
    memset(known + old, 0, capacity - old);
    evaluator->capacity = (int)capacity;
    return true;
}

static bool is_unknown(const Graph *graph, Expr e, const void *evaluator)
{
    (void)graph;
    return !((const Evaluator *)evaluator)->known[e];
}

static double node_value(const Evaluator *evaluator, Node node)
{
    const double *values = evaluator->values;
    switch (node.op) {
    case OP_CONSTANT:
        return node.value;
    case OP_VARIABLE:
        return evaluator->variables[evaluator->layout->offset[node.a] + node.b];
    case OP_SEGMENT:
        return array_segment(&evaluator->graph->arrays.items[node.b], values[node.a]);
    case OP_LOOKUP:
        return array_lookup(&evaluator->graph->arrays.items[node.b], values[node.a]);
    default:
        return op_apply(node.op, values[node.a], op_arity(node.op) > 1 ? values[node.b] : 0,
                        op_arity(node.op) > 2 ? values[node.c] : 0);
    }
}

double evaluator_value(Evaluator *evaluator, Expr e)
{
    if (!follow_graph(evaluator))
        return NAN;
    if (evaluator->known[e])
        return evaluator->values[e];
    const Walk *walk = graph_walk(evaluator->graph, &e, 1, is_unknown, evaluator);
    if (!walk)
        return NAN;
    for (int i = 0; i < walk->count; i++) {
        Expr at = walk->order[i];
        evaluator->values[at] = node_value(evaluator, evaluator->graph->nodes[at]);
        evaluator->known[at] = 1;
    }
    return evaluator->values[e];
}

void evaluator_forget(Evaluator *evaluator)
{
    if (evaluator->known)
        memset(evaluator->known, 0, (size_t)evaluator->capacity);
}

void evaluator_free(Evaluator *evaluator)
{
    free(evaluator->values);
    free(evaluator->known);
    evaluator->values = NULL;
    evaluator->known = NULL;
    evaluator->capacity = 0;
}
