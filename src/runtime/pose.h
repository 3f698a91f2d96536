/* Foresees a pose where the rank of the constraints falls for an instant, as where a linkage's branches cross.
 *
 * Near it errors across the constraints grow as 1/sigma, with sigma the vanishing singular value, though the motion
 * is smooth. Plain error control creeps up to the pose, and then locks or takes the other branch. So one step of the
 * usual size is laid over it, with the pose in the widest gap between two stages. */
#ifndef RUNTIME_POSE_H
#define RUNTIME_POSE_H

#include "runtime/engine.h"

/* The time to such a pose from the start of the step, if one lies within `reach`; else infinity. */
double pose_ahead(Engine *engine, double reach);

/* Shortens a step so that it, or the next of the same length, has the pose in that gap. True if this one has. */
bool pose_fit_step(double time_to_pose, double *h);

#endif
