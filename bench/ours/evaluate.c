/* The accelerations at each of a table of states; with --control, the control is fetched too.
 * Its names are the table's columns, "->", and the answer's columns. */
#include "side.h"

#include <stdlib.h>
#include <string.h>

typedef struct Evaluation {
    Side side;
    int coordinates, speeds, inputs;
    double *results, *control;
} Evaluation;

static void names(void *context)
{
    const Side *side = &((Evaluation *)context)->side;
    side_say_names(side, PF_COORDINATE);
    side_say_names(side, PF_SPEED);
    side_say_names(side, PF_INPUT);
    say_name("->");
    side_say_names(side, PF_ACCELERATION);
}

static void run(void *context, const double *numbers, size_t count, int answering)
{
    Evaluation *job = context;
    Side *side = &job->side;
    int width = job->coordinates + job->speeds + job->inputs;
    for (const double *state = numbers; state < numbers + count; state += width) {
        side_check(side, pf_set(side->workspace, PF_COORDINATE, state, &side->error));
        side_check(side, pf_set(side->workspace, PF_SPEED, state + job->coordinates, &side->error));
        if (job->inputs > 0)
            side_check(side, pf_set(side->workspace, PF_INPUT, state + job->coordinates + job->speeds, &side->error));
        side_check(side, pf_get(side->workspace, PF_ACCELERATION, job->results, &side->error));
        if (job->control)
            side_check(side, pf_get(side->workspace, PF_CONTROL, job->control, &side->error));
        if (answering)
            say_numbers(job->results, (size_t)job->speeds);
    }
}

/* Usage: bench_evaluate [--control] MODEL [free] [ASSIGNMENT]... */
int main(int argc, char **argv)
{
    Evaluation job = {0};
    int with_control = argc > 1 && strcmp(argv[1], "--control") == 0;
    side_open(&job.side, argv + with_control);
    job.coordinates = pf_count(job.side.model, PF_COORDINATE);
    job.speeds = pf_count(job.side.model, PF_SPEED);
    job.inputs = pf_count(job.side.model, PF_INPUT);
    job.results = side_new_values(&job.side, PF_ACCELERATION);
    job.control = with_control ? side_new_values(&job.side, PF_CONTROL) : NULL;
    int status = serve((Job){&job, names, run});
    free(job.results);
    free(job.control);
    side_close(&job.side);
    return status;
}
