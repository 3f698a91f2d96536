/* evaluate.c's work by one pf_batch_get on one thread. */
#include "side.h"

#include <stdlib.h>
#include <string.h>

static const pf_kind GIVEN[] = {PF_COORDINATE, PF_SPEED, PF_INPUT};
enum { GIVEN_KINDS = sizeof GIVEN / sizeof *GIVEN };

typedef struct Batch {
    Side side;
    pf_batch *batch;
    double *tables[GIVEN_KINDS], *accelerations;
    size_t rows;
} Batch;

static void names(void *context)
{
    const Side *side = &((Batch *)context)->side;
    for (int k = 0; k < GIVEN_KINDS; k++)
        side_say_names(side, GIVEN[k]);
    say_name("->");
    side_say_names(side, PF_ACCELERATION);
}

static double *resize(double *table, size_t count)
{
    double *resized = realloc(table, (count + 1) * sizeof *table);
    if (!resized)
        give_up("out of memory");
    return resized;
}

/* A caller has an array for each kind; the harness sends one table. */
static void split(Batch *job, const double *numbers, size_t count)
{
    size_t widths[GIVEN_KINDS], width = 0;
    for (int k = 0; k < GIVEN_KINDS; k++)
        width += widths[k] = (size_t)pf_count(job->side.model, GIVEN[k]);
    job->rows = count / width;
    job->accelerations = resize(job->accelerations, job->rows * widths[1]);
    for (int k = 0; k < GIVEN_KINDS; numbers += widths[k++]) {
        job->tables[k] = resize(job->tables[k], job->rows * widths[k]);
        for (size_t row = 0; row < job->rows; row++)
            memcpy(job->tables[k] + row * widths[k], numbers + row * width, widths[k] * sizeof *numbers);
    }
}

static void run(void *context, const double *numbers, size_t count, int answering)
{
    Batch *job = context;
    if (answering || job->rows == 0)
        split(job, numbers, count);
    pf_batch_arrays arrays = pf_batch_defaults();
    arrays.coordinates = job->tables[0];
    arrays.speeds = job->tables[1];
    arrays.inputs = job->tables[2];
    arrays.accelerations = job->accelerations;
    side_check(&job->side, pf_batch_get(job->batch, job->rows, &arrays, &job->side.error));
    if (answering)
        say_numbers(job->accelerations, job->rows * (size_t)pf_count(job->side.model, PF_SPEED));
}

/* Usage: bench_batch MODEL [free] [ASSIGNMENT]... */
int main(int argc, char **argv)
{
    (void)argc;
    Batch job = {0};
    side_open(&job.side, argv);
    side_check(&job.side, pf_batch_new(job.side.workspace, 1, &job.batch, &job.side.error));
    int status = serve((Job){&job, names, run});
    for (int k = 0; k < GIVEN_KINDS; k++)
        free(job.tables[k]);
    free(job.accelerations);
    pf_batch_free(job.batch);
    side_close(&job.side);
    return status;
}
