/* The arithmetic that a kernel's results need, before it is put in order. Operands precede their users. */
#ifndef KERNEL_FLOW_H
#define KERNEL_FLOW_H

#include "kernel/tape.h"

/* Beside the steps of a tape, a flow has OP_CONSTANT (b: its node) and the library's functions, with b the array of
 * OP_SEGMENT and OP_LOOKUP. Each OP_SIN is followed by the OP_COS of its angle. It has no cells and no batches,
 * and its step 0 is STEP_NOTHING. */
typedef struct Flow {
    Step *steps;
    int count;
} Flow;

/* False when the arena fails. */
bool flow_from_graph(Flow *flow, const KernelSpec *spec, Arena *arena);

/* Lists what is computed or written, in the order to run it: the prologue, then the body. In each, calls that do not
 * wait on each other stand together, sines first. NULL when the arena fails. */
int *flow_schedule(const Flow *flow, Arena *arena, int *count);

static inline bool op_is_call(int op)
{
    const uint64_t sine_to_log = (UINT64_C(2) << OP_LOG) - (UINT64_C(1) << OP_SIN);
    return (sine_to_log | 1U << OP_SEGMENT | 1U << OP_LOOKUP | 1U << OP_POW | 1U << OP_ATAN2) >> op & 1;
}

#endif
