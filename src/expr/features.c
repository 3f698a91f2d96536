#include "expr/features.h"

#include "expr/store.h"
#include "expr/walk.h"

/* A node's memo says what its users make of it. */
enum { AS_EXPONENT = 1, AS_POLE = 2 };

enum { DEEPEST_SUM = 6 };

typedef struct Finder {
    Graph *graph;
    Walk *walk;
    Uses unwanted;
    Arena *arena;
    Features found;
} Finder;

static void mark(Finder *finder, Expr e, int role)
{
    if (walk_reached(finder->walk, e))
        finder->walk->memo[e] |= role;
}

static void add(Finder *finder, Expr e, int role)
{
    if (expr_is_fixed(finder->graph, e) || (expr_uses(finder->graph, e) & finder->unwanted))
        return;
    if (role == AS_EXPONENT)
        (void)PUSH(finder->arena, finder->found.exponents, e);
    else
        (void)PUSH(finder->arena, finder->found.poles, e);
}

/* The root of a sum of squares is a cone. It has no width, and its corner shows from afar. */
static bool is_sum_of_squares(const Graph *graph, Expr e, int depth)
{
    Node node = graph->nodes[e];
    if (node.op == OP_ADD && depth < DEEPEST_SUM)
        return is_sum_of_squares(graph, node.a, depth + 1) && is_sum_of_squares(graph, node.b, depth + 1);
    return node.op == OP_MUL && node.a == node.b && !expr_is_fixed(graph, e);
}

/* a^b is exp(b log a). For a fixed b that is narrow only where |a| is near 1, and a^2 - 1 stands for 2 log |a|. */
static void note_power(Finder *finder, Node node)
{
    Graph *graph = finder->graph;
    Expr logarithm = expr_is_fixed(graph, node.b)
                         ? expr_scale(graph, 0.5, expr_sub(graph, expr_mul(graph, node.a, node.a), EXPR_ONE))
                         : expr_unary(graph, OP_LOG, node.a);
    add(finder, expr_mul(graph, node.b, logarithm), AS_EXPONENT);
    mark(finder, node.a, AS_POLE);
}

static void note_function(Finder *finder, Node node)
{
    Graph *graph = finder->graph;
    switch (node.op) {
    case OP_EXP:
    case OP_TANH:
    case OP_COSH:
    case OP_SINH:
        mark(finder, node.a, AS_EXPONENT);
        break;
    case OP_DIV:
        mark(finder, node.b, AS_POLE);
        break;
    case OP_LOG:
    case OP_SQRT:
        if (node.op == OP_LOG || !is_sum_of_squares(graph, node.a, 0))
            mark(finder, node.a, AS_POLE);
        break;
    case OP_ATAN:
    case OP_ATAN2: {
        Expr across = node.op == OP_ATAN ? EXPR_ONE : node.b;
        add(finder, expr_add_product(graph, expr_mul(graph, across, across), node.a, node.a), AS_POLE);
        break;
    }
    case OP_POW:
        note_power(finder, node);
        break;
    default:
        break;
    }
}

/* A product is zero where a factor is, and the factors are smoother. A choice that is no switch is the library's own,
 * made to keep a divisor away from zero. */
static void note_pole(Finder *finder, Expr e, Node node)
{
    bool is_guarded = node.op == OP_SELECT && !(expr_uses(finder->graph, node.a) & USES_SWITCH) &&
                      !expr_is_fixed(finder->graph, node.a);
    if (node.op == OP_MUL)
        mark(finder, node.b, AS_POLE);
    if (node.op == OP_MUL || node.op == OP_DIV || node.op == OP_NEG || node.op == OP_SQRT || node.op == OP_ABS)
        mark(finder, node.a, AS_POLE);
    else if (node.op != OP_EXP && node.op != OP_COSH && node.op != OP_POW && !is_guarded)
        add(finder, e, AS_POLE);
}

Features expr_features(Graph *graph, const Expr *roots, int count, Uses unwanted, Arena *arena)
{
    Finder finder = {.graph = graph, .unwanted = unwanted, .arena = arena};
    finder.walk = graph_walk_using(graph, roots, count, ~USES(VAR_PARAMETER));
    for (int i = finder.walk ? finder.walk->count - 1 : -1; i >= 0; i--) {
        Expr e = finder.walk->order[i];
        Node node = graph->nodes[e];
        note_function(&finder, node);
        if (finder.walk->memo[e] & AS_EXPONENT)
            add(&finder, e, AS_EXPONENT);
        if (finder.walk->memo[e] & AS_POLE)
            note_pole(&finder, e, node);
    }
    return finder.found;
}
