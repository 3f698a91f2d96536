/* The command report: one HTML file that works offline, with the findings, the motion in 3D, plots and the model. */
#ifndef PFAFF_REPORT_H
#define PFAFF_REPORT_H

#include "motion.h"
#include "stability.h"

/* Start from pf_report_defaults(). */
typedef struct pf_report_options {
    size_t size;      /* of this struct as the caller knows it */
    const char *path; /* the file to write; "-" is standard output. NULL puts the page in the answer's "html" */

    /* Its final time, tolerance, step, method and show count. NULL runs to t = 10. */
    const pf_simulate_options *motion;

    /* Its period applies to every judgement of stability, and what it varies adds a chart; its progress is not
     * called. May be NULL. */
    const pf_stability_options *stability;

    pf_progress_callback progress;
    void *context;
} pf_report_options;

static inline pf_report_options pf_report_defaults(void)
{
    pf_report_options options = {sizeof(pf_report_options), NULL, NULL, NULL, NULL, NULL};
    return options;
}

/* Works from the workspace's settings; it need not be started, and does not change. An analysis that has no answer is a
 * line on the page. When the motion fails part-way, the page says so and shows it up to there; if that went to a
 * file, the call then fails as the motion did. `options` may be NULL, and with a path `answer` may be. */
PF_API pf_status pf_report(const pf_workspace *workspace, const pf_report_options *options, pf_answer **answer,
                           pf_error *error);

#endif
