/* Puts a flow in order. A library call loses every register, so calls are gathered in as few batches as their nesting
 * allows, and only their arguments are computed before them. */
#include "kernel/flow.h"

/* Stages run in ascending order, three to a round: straight code, sines, other calls. */
enum { STAGE_STRAIGHT, STAGE_SINES, STAGE_CALLS, STAGES_IN_ROUND };

static bool is_scheduled(const Step *step)
{
    return step->arity > 0;
}

/* Leaves in `rounds` the first round in which each value can be had, counted from the start of its own program. */
static void find_earliest_rounds(const Flow *flow, int *rounds, int last_round[2])
{
    for (int i = 0; i < flow->count; i++) {
        const Step *step = &flow->steps[i];
        int round = 0;
        for (int k = 0; k < step->arity; k++) {
            int operand = step->operands[k];
            if (rounds[operand] > round && flow->steps[operand].varies == step->varies)
                round = rounds[operand];
        }
        rounds[i] = round + op_is_call(step->op);
        if (rounds[i] > last_round[step->varies])
            last_round[step->varies] = rounds[i];
    }
}

/* Calls go as early as they can, and the rest as late. Returns the number of stages. */
static int find_stages(const Flow *flow, int *rounds, int *stages)
{
    int last_round[2] = {0, 0};
    find_earliest_rounds(flow, rounds, last_round);
    int first_round[2] = {0, last_round[0] + 1};
    for (int i = 0; i < flow->count; i++) {
        bool varies = flow->steps[i].varies;
        stages[i] = (first_round[varies] + last_round[varies]) * STAGES_IN_ROUND;
    }
    for (int i = flow->count - 1; i >= 0; i--) {
        const Step *step = &flow->steps[i];
        int straight = stages[i];
        if (op_is_call(step->op)) {
            straight = (first_round[step->varies] + rounds[i] - 1) * STAGES_IN_ROUND;
            stages[i] = straight + (step->op == OP_SIN || step->op == OP_COS ? STAGE_SINES : STAGE_CALLS);
        }
        for (int k = 0; k < step->arity; k++)
            if (stages[step->operands[k]] > straight)
                stages[step->operands[k]] = straight;
    }
    return (first_round[1] + last_round[1] + 1) * STAGES_IN_ROUND;
}

int *flow_schedule(const Flow *flow, Arena *arena, int *count)
{
    int *order = NEW(arena, int, flow->count);
    int *stages = NEW(arena, int, flow->count);
    if (!order || !stages)
        return NULL;
    int stage_count = find_stages(flow, order, stages);
    int *starts = NEW(arena, int, stage_count + 1);
    if (!starts)
        return NULL;
    for (int i = 0; i < flow->count; i++)
        starts[stages[i] + 1] += is_scheduled(&flow->steps[i]);
    for (int stage = 0; stage < stage_count; stage++)
        starts[stage + 1] += starts[stage];
    *count = starts[stage_count];
    for (int i = 0; i < flow->count; i++)
        if (is_scheduled(&flow->steps[i]))
            order[starts[stages[i]]++] = i;
    return order;
}
