/* The command sweep: many runs from t = 0, each with its own settings, on vector lanes, threads and machines. */
#ifndef PFAFF_SWEEP_H
#define PFAFF_SWEEP_H

#include "motion.h"

#include <stdint.h>

typedef enum pf_spread {
    PF_SPREAD_EVEN = 0,    /* `count` values from a to b, ends included */
    PF_SPREAD_LISTED = 1,  /* the `count` numbers in `values` */
    PF_SPREAD_UNIFORM = 2, /* drawn for each run, between a and b */
    PF_SPREAD_NORMAL = 3   /* drawn for each run, with mean a and standard deviation b */
} pf_spread;

/* One thing that varies: a parameter, an input, or the `init` of a coordinate, speed or state. */
typedef struct pf_variation {
    const char *name;
    pf_spread spread;
    int count;
    double a, b;
    const double *values;
} pf_variation;

/* One run's outcome. It lasts only during the call, and later releases may add members. */
typedef struct pf_run {
    int64_t number;                 /* from 0 */
    int setting_count, value_count; /* the same in each run, as the names are */
    const char *const *setting_names, *const *value_names;
    const double *settings, *values; /* `values` is NULL when the run failed */
    const char *error;               /* and this is NULL when it did not */
} pf_run;

/* Called for each run, in order, on the thread that called pf_sweep. Return nonzero to stop the sweep. */
typedef int (*pf_run_callback)(void *context, const pf_run *run);

/* The runs are a grid, with the last changing fastest: the rows of the table, then the even and listed variations,
 * then `samples` runs at each such point. Start from pf_sweep_defaults(). */
typedef struct pf_sweep_options {
    size_t size;                       /* of this struct as the caller knows it */
    const pf_simulate_options *motion; /* its final time, tolerance, step, method and extra count */

    const pf_variation *variations;
    int variation_count;
    const char *table_path; /* a CSV with a column for each name to set and a row for each run, or NULL */
    int64_t samples;
    uint64_t seed;

    int threads;          /* 0 is one for each processor */
    int use_mpi;          /* nonzero in every process that mpirun started, to share the runs among them */
    const char *csv_path; /* where to write a row for each run, or NULL; "-" is standard output */
    int restart;          /* nonzero discards an unfinished sweep to that path; otherwise it is resumed */
    int brief;            /* nonzero lists the runs in the answer only when they are few enough to read */
    pf_run_callback run;
    pf_progress_callback progress;
    void *context; /* passed to both callbacks */
} pf_sweep_options;

static inline pf_sweep_options pf_sweep_defaults(void)
{
    pf_sweep_options options = {
        sizeof(pf_sweep_options), NULL, NULL, 0, NULL, 1, 0, 0, 0, NULL, 0, 0, NULL, NULL, NULL};
    return options;
}

/* Runs start from the workspace's settings; it need not be started, and is not changed. A run that fails is a row with
 * its reason, not a failure of the call. Under MPI the file, the `run` callback and the answer are rank 0's; the others
 * get a NULL answer. */
PF_API pf_status pf_sweep(const pf_workspace *workspace, const pf_sweep_options *options, pf_answer **answer,
                          pf_error *error);

#endif
