/* The caller's progress callback, for work that it may stop. */
#ifndef BASE_PROGRESS_H
#define BASE_PROGRESS_H

#include "base/error.h"
#include "pfaff/answer.h"

typedef struct Progress {
    pf_progress_callback callback; /* may be NULL */
    void *context;
} Progress;

static inline pf_status progress_tell(Progress progress, double fraction, pf_error *error)
{
    if (progress.callback && progress.callback(progress.context, fraction))
        return FAIL(error, PF_INTERRUPTED, "interrupted");
    return PF_OK;
}

#endif
