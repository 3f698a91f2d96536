/* The costly part of a step, for up to four engines that use the same plan: the stages, the projection and the rates
 * at the end. Each engine keeps its own time, step, parameters and modes, and judges the outcome itself. */
#ifndef MOTION_ENSEMBLE_LANE_STEPS_H
#define MOTION_ENSEMBLE_LANE_STEPS_H

#include "motion/lanes.h"

typedef enum Passage {
    PASSAGE_LANDED,   /* as adaptive_accept or, for a fixed step, step_close expects */
    PASSAGE_REJECTED, /* the error is too large */
    PASSAGE_FAILED    /* the plan did not serve, so the engine has to make this attempt alone */
} Passage;

/* An engine with an open step, or NULL for an empty lane; and where that step ends. The rest is the outcome. */
typedef struct Rider {
    Engine *engine;
    double end;
    Passage passage;
    double error;
} Rider;

/* Start from {0}. */
typedef struct LaneStepper {
    Lanes lanes;
    bool is_fixed_step;
    Dop853 stepper; /* over the interleaved states */
    Quad *allowed, *end_state;
    double *parameters; /* that each lane has, one lane after another */
    double *correction, *waste;
} LaneStepper;

pf_status lane_stepper_init(LaneStepper *stepper, const pf_workspace *original, bool is_fixed_step, pf_error *error);
void lane_stepper_free(LaneStepper *stepper);

/* `plan` is the original's. It fails only when its kernels cannot be compiled. */
pf_status lane_step(LaneStepper *stepper, int plan, Rider riders[KERNEL_LANES], pf_error *error);

#endif
