#include "equations/identities.h"

#include "base/draws.h"
#include "expr/walk.h"

#include <math.h>
#include <string.h>

/* Both are 3 modulo 4, so that 1 + t^2 is never zero. */
static const uint64_t FIRST_PRIME = 4294967291U, SECOND_PRIME = 4294967279U;

typedef struct Residue {
    uint32_t first, second;
} Residue;

typedef struct Trial {
    Residue value, slope; /* the slope of a sine or cosine, or the inverse of a divisor */
    Residue adjoint;      /* the witness's derivative by this node */
    Expr rewritten;
    bool is_known;
    bool is_pinned; /* under a divisor or an unknown function, where a zero might not be harmless */
    bool is_idle;
} Trial;

static const Residue ZERO = {0, 0}, ONE = {1, 1};

static Residue reduce(uint64_t first, uint64_t second)
{
    return (Residue){(uint32_t)(first % FIRST_PRIME), (uint32_t)(second % SECOND_PRIME)};
}

static Residue plus(Residue a, Residue b)
{
    return reduce((uint64_t)a.first + b.first, (uint64_t)a.second + b.second);
}

static Residue minus(Residue a, Residue b)
{
    return reduce(FIRST_PRIME + a.first - b.first, SECOND_PRIME + a.second - b.second);
}

static Residue times(Residue a, Residue b)
{
    return reduce((uint64_t)a.first * b.first, (uint64_t)a.second * b.second);
}

static bool are_equal(Residue a, Residue b)
{
    return a.first == b.first && a.second == b.second;
}

static Residue raised(Residue base, uint64_t first, uint64_t second)
{
    Residue result = ONE;
    for (; first || second; first /= 2, second /= 2) {
        result = times(result, (Residue){first % 2 ? base.first : 1, second % 2 ? base.second : 1});
        base = times(base, base);
    }
    return result;
}

/* By Fermat's little theorem. */
static Residue inverse(Residue a)
{
    return raised(a, FIRST_PRIME - 2, SECOND_PRIME - 2);
}

/* A hash, which no polynomial imitates. */
static Residue scatter(uint64_t kind, uint64_t key)
{
    uint64_t hash = draw_bits(&(Draws){draw_bits(&(Draws){kind}) ^ key});
    return reduce(hash >> 32, hash & UINT32_MAX);
}

/* A double is a whole number times a power of two, and so has an exact residue. */
static Residue residue_of(double value)
{
    int exponent = 0;
    uint64_t whole = (uint64_t)ldexp(frexp(fabs(value), &exponent), 53);
    exponent -= 53;
    Residue base = exponent < 0 ? reduce((FIRST_PRIME + 1) / 2, (SECOND_PRIME + 1) / 2) : reduce(2, 2);
    uint64_t count = (uint64_t)(exponent < 0 ? -exponent : exponent);
    Residue size = times(reduce(whole, whole), raised(base, count, count));
    return value < 0 ? minus(ZERO, size) : size;
}

/* The point (1 - |t|^2, 2 t)/(1 + |t|^2) of a unit sphere, for a scattered t. */
static void sphere_point(uint64_t key, int dimension, Residue *point)
{
    Residue square = ZERO;
    for (int i = 1; i < dimension; i++) {
        point[i] = scatter(OP_SELECT + 4 * dimension + i, key);
        square = plus(square, times(point[i], point[i]));
    }
    Residue scale = inverse(plus(ONE, square));
    point[0] = times(scale, minus(ONE, square));
    for (int i = 1; i < dimension; i++)
        point[i] = times(scale, plus(point[i], point[i]));
}

static const Coordinate *coordinate_of(const Mechanism *mechanism, int position)
{
    int low = 0, high = mechanism->coordinates.count;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        *(mechanism->coordinates.items[middle].position <= position ? &low : &high) = middle;
    }
    return &mechanism->coordinates.items[low];
}

static bool is_quaternion(const Mechanism *mechanism, Node node)
{
    return node.op == OP_VARIABLE && node.a == VAR_POSITION && coordinate_of(mechanism, node.b)->is_attitude;
}

static void evaluate_node(Identities *identities, Expr e)
{
    Node node = identities->mechanism->graph->nodes[e];
    Trial *trials = identities->trials, *trial = &trials[e];
    Residue a = op_arity(node.op) > 0 ? trials[node.a].value : ZERO;
    Residue b = op_arity(node.op) > 1 ? trials[node.b].value : ZERO, point[4];
    trial->is_known = true;
    if (node.op == OP_CONSTANT && isfinite(node.value)) {
        trial->value = residue_of(node.value);
    } else if (is_quaternion(identities->mechanism, node)) {
        int first = coordinate_of(identities->mechanism, node.b)->position;
        sphere_point((uint64_t)first, 4, point);
        trial->value = point[node.b - first];
    } else if (node.op == OP_SIN || node.op == OP_COS) {
        sphere_point((uint64_t)a.first << 32 | a.second, 2, point);
        trial->value = point[node.op == OP_SIN];
        trial->slope = node.op == OP_SIN ? point[0] : minus(ZERO, point[1]);
    } else if (node.op == OP_ADD) {
        trial->value = plus(a, b);
    } else if (node.op == OP_SUB || node.op == OP_NEG) {
        trial->value = node.op == OP_SUB ? minus(a, b) : minus(ZERO, a);
    } else if (node.op == OP_MUL) {
        trial->value = times(a, b);
    } else if (node.op == OP_DIV && b.first && b.second) {
        trial->slope = inverse(b);
        trial->value = times(a, trial->slope);
    } else {
        trial->value = scatter(node.op, (uint64_t)e);
    }
}

/* Leaves the walk over `e`. NULL on a failure. */
static const Walk *evaluate(Identities *identities, Expr e)
{
    Graph *graph = identities->mechanism->graph;
    if (identities->capacity < graph->count) {
        Trial *trials = NEW(identities->arena, Trial, 2 * (size_t)graph->count);
        if (!trials)
            return NULL;
        if (identities->capacity)
            memcpy(trials, identities->trials, identities->capacity * sizeof *trials);
        identities->trials = trials;
        identities->capacity = 2 * graph->count;
    }
    const Walk *walk = graph_walk(graph, &e, 1, NULL, NULL);
    for (int i = 0; walk && i < walk->count; i++) {
        Trial *trial = &identities->trials[walk->order[i]];
        if (!trial->is_known)
            evaluate_node(identities, walk->order[i]);
        trial->adjoint = ZERO;
        trial->is_pinned = trial->is_idle = false;
    }
    return walk;
}

static void pass_down(Trial *trials, Node node, const Trial *trial)
{
    Expr operands[3] = {node.a, node.b, node.c};
    for (int k = 0; k < op_arity(node.op); k++) {
        Trial *operand = &trials[operands[k]];
        Residue slope = ONE;
        if (node.op == OP_NEG || (node.op == OP_SUB && k == 1))
            slope = minus(ZERO, ONE);
        else if (node.op == OP_MUL)
            slope = trials[operands[1 - k]].value;
        else if (node.op == OP_SIN || node.op == OP_COS || (node.op == OP_DIV && k == 0))
            slope = trial->slope;
        else if (node.op != OP_ADD && node.op != OP_SUB)
            operand->is_pinned = true;
        operand->is_pinned |= trial->is_pinned;
        operand->adjoint = plus(operand->adjoint, times(slope, trial->adjoint));
    }
}

/* One reverse sweep gives the derivatives by all leaves. Those with none are idle. */
static bool mark_idle(Identities *identities, const Walk *walk, bool positions_only)
{
    const Graph *graph = identities->mechanism->graph;
    bool found = false;
    identities->trials[walk->order[walk->count - 1]].adjoint = ONE;
    for (int i = walk->count - 1; i >= 0; i--) {
        Expr e = walk->order[i];
        Trial *trial = &identities->trials[e];
        pass_down(identities->trials, graph->nodes[e], trial);
        bool is_fixed_leaf = expr_is_constant(graph, e) || expr_is_variable(graph, e, VAR_PARAMETER);
        bool may_go = expr_is_variable(graph, e, VAR_POSITION) ? !is_quaternion(identities->mechanism, graph->nodes[e])
                                                               : is_fixed_leaf && !positions_only;
        trial->is_idle = may_go && !trial->is_pinned && are_equal(trial->adjoint, ZERO);
        found |= trial->is_idle;
    }
    return found;
}

/* The expression that was walked, with zeros for its idle leaves. */
static Expr rewrite(Identities *identities, const Walk *walk)
{
    Graph *graph = identities->mechanism->graph;
    Trial *trials = identities->trials;
    for (int i = 0; i < walk->count; i++) {
        Expr e = walk->order[i];
        Node node = graph->nodes[e];
        Expr old[3] = {node.a, node.b, node.c}, operands[3] = {EXPR_ZERO};
        bool has_changed = false;
        for (int k = 0; k < op_arity(node.op); k++) {
            operands[k] = trials[old[k]].rewritten;
            has_changed |= operands[k] != old[k];
        }
        trials[e].rewritten = trials[e].is_idle ? EXPR_ZERO
                              : has_changed     ? expr_rebuild(graph, node, operands[0], operands[1], operands[2])
                                                : e;
    }
    return trials[walk->order[walk->count - 1]].rewritten;
}

/* A zero derivative only suggests; the equal values prove. */
static bool is_same_function(Identities *identities, Expr original, Expr rewritten)
{
    return evaluate(identities, rewritten) &&
           are_equal(identities->trials[original].value, identities->trials[rewritten].value);
}

Expr without_what_cancels(Identities *identities, Expr e)
{
    const Walk *walk = evaluate(identities, e);
    if (!walk)
        return e;
    if (are_equal(identities->trials[e].value, ZERO))
        return EXPR_ZERO;
    if (!mark_idle(identities, walk, false))
        return e;
    Expr simpler = rewrite(identities, walk);
    return is_same_function(identities, e, simpler) ? simpler : e;
}

void drop_idle_positions(Identities *identities, Expr witness, Expr *exprs, int count)
{
    Graph *graph = identities->mechanism->graph;
    const Walk *walk = evaluate(identities, witness);
    if (!walk || !mark_idle(identities, walk, true))
        return;
    LIST(Expr) idle = {0};
    for (int i = 0; i < walk->count; i++)
        if (identities->trials[walk->order[i]].is_idle && !PUSH(identities->arena, idle, walk->order[i]))
            return;
    if (!is_same_function(identities, witness, rewrite(identities, walk)))
        return;
    for (int i = 0; i < count && (walk = evaluate(identities, exprs[i])); i++) {
        for (int k = 0; k < idle.count; k++)
            identities->trials[idle.items[k]].is_idle = true;
        exprs[i] = graph->failure ? EXPR_ZERO : rewrite(identities, walk);
    }
}
