/* The arithmetic that a kernel's results need, before it is put in order. Operands precede their users. */
#ifndef KERNEL_FLOW_H
#define KERNEL_FLOW_H

#include "kernel/tape.h"

/* Beside the steps of a tape, a flow has OP_CONSTANT (a: its node) and the library's functions, with b the array of
 * OP_SEGMENT and OP_LOOKUP. Each OP_SIN is followed by the OP_COS of its angle. It has no cells and no batches. */
typedef struct Flow {
    Step *steps;
    int *users; /* how many operands name each step */
    int count;
} Flow;

/* Each is false when the arena fails. */
bool flow_from_graph(Flow *flow, const KernelSpec *spec, Arena *arena);
bool flow_fuse(Flow *flow, Arena *arena);

/* Lists what is computed or written, in the order to run it: the prologue, then the body. In each, calls that do not
 * wait on each other stand together, sines first. NULL when the arena fails. */
int *flow_schedule(const Flow *flow, Arena *arena, int *count);

static inline bool op_is_call(int op)
{
    return (op >= OP_SIN && op <= OP_LOG) || op == OP_SEGMENT || op == OP_LOOKUP || op == OP_POW || op == OP_ATAN2;
}

#endif
