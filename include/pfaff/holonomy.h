/* The command holonomy: which constraints are position constraints in disguise. */
#ifndef PFAFF_HOLONOMY_H
#define PFAFF_HOLONOMY_H

#include "answer.h"
#include "workspace.h"

/* Start from pf_holonomy_defaults(). */
typedef struct pf_holonomy_options {
    size_t size; /* of this struct as the caller knows it */
    int depth;   /* the most levels of the growth vector, from 2 to 64; 2 is enough for every verdict */
    pf_progress_callback progress;
    void *context;
} pf_holonomy_options;

static inline pf_holonomy_options pf_holonomy_defaults(void)
{
    pf_holonomy_options options = {sizeof(pf_holonomy_options), 24, NULL, NULL};
    return options;
}

/* Judges the enabled constraints around the present state. `options` may be NULL. */
PF_API pf_status pf_holonomy(pf_workspace *workspace, const pf_holonomy_options *options, pf_answer **answer,
                             pf_error *error);

#endif
