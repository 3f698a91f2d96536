/* Reads the --vary options of a sweep. */
#ifndef CLI_VARIATIONS_H
#define CLI_VARIATIONS_H

#include "command.h"

/* Start from {0}. */
typedef struct Variations {
    pf_variation *items;
    void **storage; /* for each, what its name and values lie in */
    int count;
    bool any_drawn;
} Variations;

/* Free them also after a failure. */
pf_status read_variations(Session *session, Variations *variations);
void variations_free(Variations *variations);

#endif
