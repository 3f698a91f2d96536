/* The portable back end. */
#ifndef KERNEL_INTERPRETER_H
#define KERNEL_INTERPRETER_H

#include "kernel/tape.h"

/* What `call` points at goes in `lasting`. Ask it to fuse only where host_fuses(). */
pf_status interpreter_compile(const Tape *tape, bool fuses, Arena *scratch, Arena *lasting, KernelCall *call,
                              pf_error *error);

#endif
