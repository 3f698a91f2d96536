/* Functions, powers, comparisons, tables and switches, folded as they are made. */
#include "expr/store.h"

#include <float.h>
#include <math.h>

/* Wide enough for 90*deg and 3*pi/2, and far too narrow for 1.5708. */
static const double QUARTER_TURN_ROUNDING = 2 * DBL_EPSILON;
static const double MOST_QUARTER_TURNS = 1024;
enum { LARGEST_UNROLLED_POWER = 64 };

/* Whether a constant is a whole number of quarter turns; if so, that number modulo 4. */
static bool quarter_turns(const Graph *graph, Expr e, int *turns)
{
    if (!expr_is_constant(graph, e))
        return false;
    double angle = graph->nodes[e].value, count = nearbyint(angle / M_PI_2);
    if (!(fabs(count) <= MOST_QUARTER_TURNS && fabs(angle - count * M_PI_2) <= QUARTER_TURN_ROUNDING * fabs(angle)))
        return false;
    *turns = ((int)count % 4 + 4) % 4;
    return true;
}

/* sin(angle + turns pi/2) */
static Expr shifted_sine(Graph *graph, Expr angle, int turns)
{
    for (int more = 0;;) {
        Node node = graph->nodes[angle];
        if (node.op == OP_NEG) {
            angle = node.a;
            turns = 2 - turns;
        } else if (node.op == OP_ADD && quarter_turns(graph, node.a, &more)) {
            angle = node.b;
            turns += more;
        } else if ((node.op == OP_ADD || node.op == OP_SUB) && quarter_turns(graph, node.b, &more)) {
            angle = node.a;
            turns += node.op == OP_ADD ? more : -more;
        } else if (node.op == OP_SUB && quarter_turns(graph, node.a, &more)) {
            angle = node.b;
            turns = 2 - turns - more;
        } else if (angle != EXPR_ZERO && quarter_turns(graph, angle, &more)) {
            angle = EXPR_ZERO;
            turns += more;
        } else {
            break;
        }
    }
    turns = (turns % 4 + 4) % 4;
    Op op = turns % 2 ? OP_COS : OP_SIN;
    Expr value = EXPR_ZERO;
    if (expr_is_constant(graph, angle)) {
        double x = graph->nodes[angle].value, slope = op == OP_SIN ? cos(x) : sin(x);
        value = graph_intern_constant(graph, op_apply(op, x, 0, 0), fabs(slope) * expr_constant_size(graph, angle));
    } else {
        value = graph_intern(graph, op, angle, 0, 0);
    }
    return turns < 2 ? value : expr_neg(graph, value);
}

/* A function is taken to keep its argument's relative error. */
static Expr fold(Graph *graph, Op op, Expr a, Expr b)
{
    double x = graph->nodes[a].value, value = op_apply(op, x, graph->nodes[b].value, 0);
    bool is_exact = op == OP_FLOOR || op == OP_LESS || op == OP_LESS_EQUAL || x == 0;
    return graph_intern_constant(graph, value, is_exact ? 0 : fabs(value / x) * expr_constant_size(graph, a));
}

Expr expr_unary(Graph *graph, Op op, Expr a)
{
    Node node = graph->nodes[a];
    if (op == OP_NEG)
        return expr_neg(graph, a);
    if (op == OP_SIN || op == OP_COS)
        return shifted_sine(graph, a, op == OP_COS);
    if (node.op == OP_CONSTANT)
        return fold(graph, op, a, EXPR_ZERO);
    if (op == OP_ABS && node.op == OP_NEG) {
        a = node.a;
        node = graph->nodes[a];
    }
    if (op == OP_ABS && (node.op == OP_ABS || node.op == OP_SQRT || (node.op == OP_MUL && node.a == node.b)))
        return a;
    return graph_intern(graph, op, a, 0, 0);
}

static Expr whole_power(Graph *graph, Expr base, int exponent)
{
    Expr result = EXPR_ONE;
    for (; exponent; exponent /= 2) {
        if (exponent % 2)
            result = expr_mul(graph, result, base);
        if (exponent > 1)
            base = expr_mul(graph, base, base);
    }
    return result;
}

static Expr power(Graph *graph, Expr base, Expr exponent)
{
    double halves = expr_is_constant(graph, exponent) ? 2 * graph->nodes[exponent].value : NAN;
    if (!(halves == nearbyint(halves) && fabs(halves) <= 2 * LARGEST_UNROLLED_POWER))
        return graph_intern(graph, OP_POW, base, exponent, 0);
    int count = (int)fabs(halves);

    /* norm(v)^2 and norm(v)^3 have derivatives at v = 0, though the root has none. */
    if (graph->nodes[base].op == OP_SQRT && count % 2 == 0) {
        base = graph->nodes[base].a;
        count /= 2;
    }
    Expr result = EXPR_ONE;
    if (count % 2) {
        result = expr_unary(graph, OP_SQRT, base);
        count -= 1;
        if (count) {
            result = expr_mul(graph, base, result);
            count -= 2;
        }
    }
    result = expr_mul(graph, whole_power(graph, base, count / 2), result);
    return halves < 0 ? expr_div(graph, EXPR_ONE, result) : result;
}

Expr expr_binary(Graph *graph, Op op, Expr a, Expr b)
{
    switch (op) {
    case OP_ADD:
        return expr_add(graph, a, b);
    case OP_SUB:
        return expr_sub(graph, a, b);
    case OP_MUL:
        return expr_mul(graph, a, b);
    case OP_DIV:
        return expr_div(graph, a, b);
    default:
        break;
    }
    if (expr_is_constant(graph, a) && expr_is_constant(graph, b))
        return fold(graph, op, a, b);
    if (op == OP_POW)
        return power(graph, a, b);
    if (a == b && (op == OP_MIN || op == OP_MAX))
        return a;
    return graph_intern(graph, op, a, b, 0);
}

Expr expr_select(Graph *graph, Expr condition, Expr then, Expr otherwise)
{
    if (expr_is_constant(graph, condition))
        return condition == EXPR_ZERO ? otherwise : isnan(graph->nodes[condition].value) ? condition : then;
    Node first = graph->nodes[then], second = graph->nodes[otherwise];
    if (first.op == OP_SELECT && first.a == condition)
        then = first.b;
    if (second.op == OP_SELECT && second.a == condition)
        otherwise = second.c;
    return then == otherwise ? then : graph_intern(graph, OP_SELECT, condition, then, otherwise);
}

Expr expr_segment(Graph *graph, int array, Expr x)
{
    if (graph->failure)
        return EXPR_ZERO;
    if (expr_is_constant(graph, x))
        return expr_constant(graph, array_segment(&graph->arrays.items[array], graph->nodes[x].value));
    return graph_intern(graph, OP_SEGMENT, x, array, 0);
}

Expr expr_lookup(Graph *graph, int array, Expr index)
{
    if (graph->failure)
        return EXPR_ZERO;
    if (expr_is_constant(graph, index))
        return expr_constant(graph, array_lookup(&graph->arrays.items[array], graph->nodes[index].value));
    return graph_intern(graph, OP_LOOKUP, index, array, 0);
}

static bool can_switch(const Graph *graph, Expr e)
{
    Op op = graph->nodes[e].op;
    return (op == OP_LESS || op == OP_LESS_EQUAL || op == OP_FLOOR || op == OP_SEGMENT) && !expr_is_fixed(graph, e);
}

Expr expr_switch(Graph *graph, Expr stepwise)
{
    if (!can_switch(graph, stepwise))
        return stepwise;
    while (graph->switch_of.count <= stepwise && !graph->failure)
        if (!PUSH(&graph->arena, graph->switch_of, EXPR_ZERO))
            graph_fail(graph, GRAPH_NO_MEMORY);
    if (graph->failure)
        return EXPR_ZERO;
    Expr *marked = &graph->switch_of.items[stepwise];
    if (*marked == EXPR_ZERO) {
        *marked = graph_intern(graph, OP_SWITCH, stepwise, graph->switches.count, 0);
        if (!graph->failure && !PUSH(&graph->arena, graph->switches, *marked))
            graph_fail(graph, GRAPH_NO_MEMORY);
    }
    return *marked;
}

Expr expr_rebuild(Graph *graph, Node like, Expr a, Expr b, Expr c)
{
    switch (like.op) {
    case OP_SEGMENT:
        return expr_segment(graph, like.b, a);
    case OP_LOOKUP:
        return expr_lookup(graph, like.b, a);
    case OP_SWITCH:
        return can_switch(graph, a) ? graph_intern(graph, OP_SWITCH, a, like.b, 0) : a;
    case OP_SELECT:
        return expr_select(graph, a, b, c);
    default:
        return op_arity(like.op) == 1 ? expr_unary(graph, like.op, a) : expr_binary(graph, like.op, a, b);
    }
}
