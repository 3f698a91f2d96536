#include "kernel/flow.h"

/* A node is a step or its negative. Signs pass through products and vanish in sums, so few cost a step. */
typedef struct Signed {
    unsigned step : 31, negative : 1;
} Signed;

typedef struct Lowering {
    Flow *flow;
    const KernelSpec *spec;
    uint64_t *reached; /* a bit for each node */
    int *rank;         /* how many nodes were reached before each word of `reached` */
    int words;
    Signed *values; /* of the reached nodes, in order */
    int *sines;     /* by step: the step of its sine, or 0 */
} Lowering;

enum { WORD_BITS = 64 };

static void reach(Lowering *lowering, Expr e)
{
    lowering->reached[(unsigned)e / WORD_BITS] |= UINT64_C(1) << ((unsigned)e % WORD_BITS);
}

/* Without a target flag the builtin is a library call. */
static int count_bits(uint64_t bits)
{
    bits -= bits >> 1 & UINT64_C(0x5555555555555555);
    bits = (bits & UINT64_C(0x3333333333333333)) + (bits >> 2 & UINT64_C(0x3333333333333333));
    return (int)(((bits + (bits >> 4)) & UINT64_C(0x0f0f0f0f0f0f0f0f)) * UINT64_C(0x0101010101010101) >> 56);
}

static Signed value_of(const Lowering *lowering, Expr e)
{
    unsigned word = (unsigned)e / WORD_BITS;
    uint64_t below = (UINT64_C(1) << ((unsigned)e % WORD_BITS)) - 1;
    return lowering->values[lowering->rank[word] + count_bits(lowering->reached[word] & below)];
}

/* One sweep down from the results; nodes that are not reached cost a bit each. Returns a bound on the steps. */
static int mark_reached(Lowering *lowering)
{
    const KernelSpec *spec = lowering->spec;
    int steps = 2 * spec->result_count;
    for (int i = 0; i < spec->result_count; i++)
        reach(lowering, spec->results[i]);
    for (int word = lowering->words - 1; word >= 0; word--) {
        for (uint64_t left = lowering->reached[word]; left;) {
            int bit = WORD_BITS - 1 - __builtin_clzll(left);
            Node node = spec->graph->nodes[word * WORD_BITS + bit];
            int arity = op_arity(node.op);
            if (arity > 0)
                reach(lowering, node.a);
            if (arity > 1)
                reach(lowering, node.b);
            if (arity > 2)
                reach(lowering, node.c);
            steps += node.op >= OP_ADD && node.op <= OP_DIV ? 1 : 1 + arity;
            left = lowering->reached[word] & ((UINT64_C(1) << bit) - 1);
        }
    }
    for (int word = 0; word < lowering->words; word++)
        lowering->rank[word + 1] = lowering->rank[word] + count_bits(lowering->reached[word]);
    return steps;
}

static inline int append(Flow *flow, Step step)
{
    for (int k = 0; k < step.arity; k++) {
        flow->users[step.operands[k]]++;
        step.varies |= flow->steps[step.operands[k]].varies;
    }
    flow->steps[flow->count] = step;
    return flow->count++;
}

static Signed append_pair(Flow *flow, Op op, Signed a, Signed b, bool negative)
{
    return (Signed){append(flow, (Step){.op = op, .arity = 2, .a = a.step, .b = b.step}), negative};
}

static int settle_sign(Flow *flow, Signed value)
{
    return value.negative ? append(flow, (Step){.op = OP_NEG, .arity = 1, .a = value.step}) : (int)value.step;
}

static Signed negated(Signed value)
{
    return (Signed){value.step, !value.negative};
}

static Signed lower_sum(Flow *flow, Signed a, Signed b)
{
    if (a.negative == b.negative)
        return append_pair(flow, OP_ADD, a, b, a.negative);
    return append_pair(flow, OP_SUB, a.negative ? b : a, a.negative ? a : b, false);
}

static Signed lower_sine_or_cosine(Lowering *lowering, Op op, Signed angle)
{
    int *sine = &lowering->sines[angle.step];
    if (!*sine) {
        *sine = append(lowering->flow, (Step){.op = OP_SIN, .arity = 1, .a = angle.step});
        append(lowering->flow, (Step){.op = OP_COS, .arity = 1, .a = angle.step});
    }
    return op == OP_SIN ? (Signed){*sine, angle.negative} : (Signed){*sine + 1, false};
}

static Signed lower_node(Lowering *lowering, Expr e)
{
    Flow *flow = lowering->flow;
    Node node = lowering->spec->graph->nodes[e];
    if (node.op == OP_CONSTANT)
        return (Signed){append(flow, (Step){.op = OP_CONSTANT, .a = e}), false};
    if (node.op == OP_VARIABLE) {
        int place = lowering->spec->layout->offset[node.a] + node.b;
        return (Signed){append(flow, (Step){.op = OP_VARIABLE, .varies = node.a != VAR_PARAMETER, .b = place}), false};
    }
    int arity = op_arity(node.op);
    Signed a = value_of(lowering, node.a);
    Signed b = arity > 1 ? value_of(lowering, node.b) : a;
    switch (node.op) {
    case OP_SWITCH:
        return a;
    case OP_NEG:
        return negated(a);
    case OP_ADD:
    case OP_SUB:
        return lower_sum(flow, a, node.op == OP_SUB ? negated(b) : b);
    case OP_MUL:
    case OP_DIV:
        return append_pair(flow, node.op, a, b, a.negative != b.negative);
    case OP_SIN:
    case OP_COS:
        return lower_sine_or_cosine(lowering, node.op, a);
    default:
        break;
    }
    Step step = {.op = node.op, .arity = arity, .b = node.b};
    step.a = node.op == OP_ABS || node.op == OP_SELECT ? (int)a.step : settle_sign(flow, a);
    if (arity > 1)
        step.b = settle_sign(flow, b);
    if (arity > 2)
        step.c = settle_sign(flow, value_of(lowering, node.c));
    return (Signed){append(flow, step), false};
}

bool flow_from_graph(Flow *flow, const KernelSpec *spec, Arena *arena)
{
    Expr highest = 0;
    for (int i = 0; i < spec->result_count; i++)
        highest = spec->results[i] > highest ? spec->results[i] : highest;
    Lowering lowering = {.flow = flow, .spec = spec, .words = highest / WORD_BITS + 1};
    lowering.reached = NEW(arena, uint64_t, lowering.words);
    lowering.rank = NEW(arena, int, lowering.words + 1);
    if (!lowering.reached || !lowering.rank)
        return false;

    int most = mark_reached(&lowering);
    *flow = (Flow){.steps = NEW(arena, Step, most), .users = NEW(arena, int, most)};
    lowering.values = NEW(arena, Signed, lowering.rank[lowering.words]);
    lowering.sines = NEW(arena, int, most);
    if (!flow->steps || !flow->users || !lowering.values || !lowering.sines)
        return false;

    int lowered = 0;
    for (int word = 0; word < lowering.words; word++)
        for (uint64_t left = lowering.reached[word]; left; left &= left - 1)
            lowering.values[lowered++] = lower_node(&lowering, word * WORD_BITS + __builtin_ctzll(left));
    for (int i = 0; i < spec->result_count; i++) {
        int value = settle_sign(flow, value_of(&lowering, spec->results[i]));
        append(flow, (Step){.op = STEP_RESULT, .arity = 1, .varies = true, .a = value, .b = i});
    }
    return true;
}
