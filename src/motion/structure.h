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

    /* As in General, and 1 where that is not at hand or the motion is not unique. */
    double least_inertia;
    int lightest_speed;
} Structure;

/* Has an answer also where the motion is not unique. */
pf_status workspace_structure(pf_workspace *workspace, Arena *arena, Structure *structure, pf_error *error);

#endif
