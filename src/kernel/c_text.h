/* A kernel as C99 that needs only <math.h>. */
#ifndef KERNEL_C_TEXT_H
#define KERNEL_C_TEXT_H

#include "base/text.h"
#include "kernel/kernel.h"

/* The data arrays that a file holds already. Zero all but `arena`. */
typedef struct WrittenArrays {
    Arena *arena;
    LIST(DataArray) arrays;
    LIST(const char *) names;
} WrittenArrays;

/* Appends, for one lane and whatever the spec's back end:
 *
 *   enum { NAME_memory_doubles = ... };    the size of `memory`, at least 1; it needs no initial values
 *   static void NAME_prologue(...), NAME_body(...);    each a KernelFunction
 *
 * with the data arrays and the pieces that they use, all static and named NAME_something. `name` must be a C
 * identifier. Several kernels may share a file, and through `written` its arrays. That and `memory_doubles` may be
 * NULL. */
pf_status kernel_write_c(const KernelSpec *spec, const char *name, WrittenArrays *written, Text *text,
                         int *memory_doubles, pf_error *error);

#endif
