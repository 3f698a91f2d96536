/* A monitor's step on both momenta, at each of a table of states. Its answer is their change from the first state. */
#include "side.h"

typedef struct Watching {
    Side side;
    pf_monitor *monitor;
    int width;
    double time;
} Watching;

static void names(void *context)
{
    const Side *side = &((Watching *)context)->side;
    side_say_names(side, PF_COORDINATE);
    side_say_names(side, PF_SPEED);
}

static void run(void *context, const double *numbers, size_t count, int answering)
{
    Watching *job = context;
    Side *side = &job->side;
    for (const double *state = numbers; state < numbers + count; state += job->width) {
        int changes = 0;
        job->time += 1;
        side_check(side, pf_set(side->workspace, PF_TIME, &job->time, &side->error));
        side_set_state(side, state);
        side_check(side, pf_monitor_step(job->monitor, &changes, &side->error));
        for (int watch = 0; answering && watch < pf_monitor_count(job->monitor); watch++) {
            double residual[3];
            pf_monitor_residual(job->monitor, watch, residual, 3);
            say_numbers(residual, 3);
        }
    }
}

/* Usage: bench_monitor URDF free */
int main(int argc, char **argv)
{
    static const char *const constants[] = {"momentum", "angular_momentum"};
    Watching job = {0};
    (void)argc;
    side_open(&job.side, argv);
    job.width = pf_count(job.side.model, PF_COORDINATE) + pf_count(job.side.model, PF_SPEED);
    side_check(&job.side, pf_monitor_new(job.side.workspace, constants, 2, &job.monitor, &job.side.error));
    int status = serve((Job){&job, names, run});
    pf_monitor_free(job.monitor);
    side_close(&job.side);
    return status;
}
