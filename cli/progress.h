/* For long work: a bar on a terminal once a second has passed, and an orderly stop at Ctrl-C. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include "command.h"

typedef struct Progress {
    double started, next_drawing; /* in seconds */
    bool on_terminal, drawn;
} Progress;

/* From here on SIGINT, SIGTERM and SIGHUP make progress_report ask for a stop. */
Progress progress_begin(const Session *session);

/* A pf_progress_callback, whose context is the Progress. */
int progress_report(void *context, double fraction);

/* Rubs the bar out. */
void progress_end(Progress *progress);

#endif
