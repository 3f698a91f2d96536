/* The command momentum: the momentum matrices of a free-floating mechanism, and a body's generalised Jacobian. */
#ifndef PFAFF_MOMENTUM_H
#define PFAFF_MOMENTUM_H

#include "answer.h"
#include "workspace.h"

/* Start from pf_momentum_defaults(). */
typedef struct pf_momentum_options {
    size_t size;        /* of this struct as the caller knows it */
    const char *joints; /* coordinates or speeds, with commas between; NULL is every speed but a free base's */
    const char *body;   /* whose Jacobian is wanted, or NULL */
    int matrices_only;  /* nonzero does not ask that the joints be free and determine the rest; `body` must be NULL */
} pf_momentum_options;

static inline pf_momentum_options pf_momentum_defaults(void)
{
    pf_momentum_options options = {sizeof(pf_momentum_options), NULL, NULL, 0};
    return options;
}

/* At the workspace's present state, with the constraints now enabled. `options` may be NULL. */
PF_API pf_status pf_momentum(pf_workspace *workspace, const pf_momentum_options *options, pf_answer **answer,
                             pf_error *error);

#endif
