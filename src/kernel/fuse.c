/* Places the fused multiply-adds. */
#include "kernel/flow.h"

/* Whether `user` may swallow its operand: nothing else reads it, and it would not leave the prologue. */
static bool is_private(const Flow *flow, const Step *user, int operand, int op)
{
    return flow->steps[operand].op == op && flow->users[operand] == 1 && flow->steps[operand].varies == user->varies;
}

static void fuse_sum(Flow *flow, Step *sum)
{
    bool second = is_private(flow, sum, sum->b, OP_MUL);
    if (!second && !is_private(flow, sum, sum->a, OP_MUL))
        return;
    Step *product = &flow->steps[second ? sum->b : sum->a];
    int signs = sum->op == OP_ADD ? 0 : second ? NEGATE_PRODUCT : NEGATE_ADDEND;
    int addend = second ? sum->a : sum->b;
    *sum = (Step){STEP_FMA, 3, signs, sum->varies, .operands = {product->a, product->b, addend}};
    *product = (Step){.op = STEP_NOTHING};
}

bool flow_fuse(Flow *flow, Arena *arena)
{
    (void)arena;
    for (int i = 0; i < flow->count; i++)
        if (flow->steps[i].op == OP_ADD || flow->steps[i].op == OP_SUB)
            fuse_sum(flow, &flow->steps[i]);
    return true;
}
