/* A private folder under $TMPDIR. One that a killed process leaves behind is removed when the next is made. */
#ifndef WRITE_EXPORT_SCRATCH_H
#define WRITE_EXPORT_SCRATCH_H

#include "base/error.h"

#include <limits.h>

typedef struct Scratch {
    char folder[PATH_MAX];
    int lock; /* held for as long as the folder is in use; -1 where there are no locks */
} Scratch;

pf_status scratch_make(Scratch *scratch, pf_error *error);

/* With all that is in it. */
void scratch_remove(Scratch *scratch);

#endif
