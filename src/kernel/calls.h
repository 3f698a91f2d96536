/* The library functions that a kernel calls between straight runs. Arguments and values pass through its cells. */
#ifndef KERNEL_CALLS_H
#define KERNEL_CALLS_H

#include "expr/graph.h"
#include "kernel/sine.h"

/* The value replaces the first argument, in `cell`; a second argument is in the next. */
typedef struct Call {
    Op op;
    int cell;
    DataArray array;
} Call;

typedef struct Batch {
    int lanes;
    int angle_count;
    int sines, cosines; /* the first cell of each, both padded to whole groups; the sines replace the angles */
    int call_count;
    const Call *calls;
} Batch;

void batch_run(const Batch *batch, double *memory);

#endif
