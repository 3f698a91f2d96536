/* Values straight from the graph, for work that is done too few times to deserve a kernel. */
#ifndef EXPR_EVALUATE_H
#define EXPR_EVALUATE_H

#include "expr/graph.h"

/* Remembers what it has computed at one point, and follows the graph as it grows. Fill the first three members and
 * zero the rest. */
typedef struct Evaluator {
    Graph *graph;
    const Layout *layout;
    const double *variables;
    double *values;
    uint8_t *known;
    int capacity;
} Evaluator;

/* NaN, and a failed graph, when memory runs out. */
double evaluator_value(Evaluator *evaluator, Expr e);

/* Call after changing the variables. */
void evaluator_forget(Evaluator *evaluator);
void evaluator_free(Evaluator *evaluator);

#endif
