/* The commands check, eval and simulate. Each works from the workspace's present state, so call pf_start first. */
#ifndef PFAFF_MOTION_H
#define PFAFF_MOTION_H

#include "answer.h"
#include "workspace.h"

typedef enum pf_method {
    PF_AUTOMATIC = 0, /* DOP853, changing to BDF while the motion is stiff */
    PF_DOP853 = 1,
    PF_BDF = 2
} pf_method;

/* Called with the workspace at a sample, where pf_get may read it. Return nonzero to stop the run. */
typedef int (*pf_sample_callback)(void *context, pf_workspace *workspace);

/* Called often, with the share of the work that is done. Return nonzero to stop it. */
typedef int (*pf_progress_callback)(void *context, double fraction);

/* Start from pf_simulate_defaults(). */
typedef struct pf_simulate_options {
    size_t size;      /* of this struct as the caller knows it */
    double to;        /* the final time */
    double tolerance; /* of the adaptive methods, relative and absolute */
    double step;      /* above 0: classical Runge-Kutta steps of this length instead */
    double every;     /* time between samples; 0 samples each step */
    pf_method method;
    const char *csv_path; /* where to write the samples, or NULL; "-" is standard output */
    pf_sample_callback sample;
    pf_progress_callback progress;
    void *context;        /* passed to both callbacks */
    const char *csv_with; /* further columns, with commas between: names, or the groups accelerations, reactions,
                             controls, multipliers, inputs and parameters. May be NULL */
    const char *show; /* the curves that the answer keeps for its picture: "x,y" against time, "y:x" for a path, with
                         semicolons between plots. "" chooses some; NULL keeps none */

    /* A sampled controller: called at the start and after each period, before that instant's row. It may use pf_get,
     * and pf_set for anything but the time. It gets `context` too. Only pf_simulate calls it. */
    pf_sample_callback control;
    double control_period;
} pf_simulate_options;

static inline pf_simulate_options pf_simulate_defaults(void)
{
    pf_simulate_options options = {
        sizeof(pf_simulate_options), 0, 1e-9, 0, 0, PF_AUTOMATIC, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0};
    return options;
}

/* What the model is: coordinates, constraints by level, redundancy, degrees of freedom. */
PF_API pf_status pf_check(pf_workspace *workspace, pf_answer **answer, pf_error *error);

/* Every value at the present state; with `terms`, also M, F, A, b, the free acceleration and the defect. */
PF_API pf_status pf_eval(pf_workspace *workspace, int terms, pf_answer **answer, pf_error *error);

/* Leaves the workspace at the end of the motion. `answer` may be NULL. */
PF_API pf_status pf_simulate(pf_workspace *workspace, const pf_simulate_options *options, pf_answer **answer,
                             pf_error *error);

#endif
