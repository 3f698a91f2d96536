/* How the enabled constraints stand to each other at a workspace's state. */
#ifndef MOTION_STRUCTURE_H
#define MOTION_STRUCTURE_H

#include "base/arena.h"
#include "pfaff/workspace.h"

typedef enum RowRole {
    ROW_DISABLED,
    ROW_EMPTY,       /* zero, or only rounding */
    ROW_INDEPENDENT, /* its multiplier is unique */
    ROW_SHARED       /* part of a dependency: its multiplier is not unique, and the least-norm one is given */
} RowRole;

typedef struct Structure {
    int rank;
    RowRole *roles; /* by row of A */
} Structure;

/* Has an answer also where the motion is not unique. */
pf_status workspace_structure(pf_workspace *workspace, Arena *arena, Structure *structure, pf_error *error);

/* Fails when a speed constraint has no gradient at this state, and the accelerations found without it break it at
 * once, as y'^2 = 0 at rest under a force. A run gets past such a state; a single evaluation cannot. */
pf_status workspace_check_empty_rows(pf_workspace *workspace, pf_error *error);

#endif
