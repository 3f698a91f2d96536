/* A program that starts MPI itself and sweeps in it; test_sweep_resume.py runs it on two ranks. The motion is x = cos
 * wt.
 */
#include <math.h>
#include <mpi.h>
#include <pfaff.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RUNS = 40 };

typedef struct Host {
    pf_workspace *workspace;
    int threads, right_runs;
    pf_status status;
    pf_error error;
} Host;

static void expect(bool is_so, const char *what)
{
    if (!is_so) {
        fprintf(stderr, "expected: %s\n", what);
        _Exit(1);
    }
}
#define EXPECT(condition) expect(condition, #condition)

static int check_run(void *context, const pf_run *run)
{
    Host *host = context;
    host->right_runs += run->values && fabs(run->values[1] - cos(run->settings[0])) < 1e-7;
    return 0;
}

static void *sweep(void *context)
{
    Host *host = context;
    pf_simulate_options motion = pf_simulate_defaults();
    motion.to = 1;
    pf_sweep_options options = pf_sweep_defaults();
    options.motion = &motion;
    options.variations = &(pf_variation){.name = "w", .spread = PF_SPREAD_EVEN, .count = RUNS, .a = 1, .b = 5};
    options.variation_count = 1;
    options.threads = host->threads;
    options.use_mpi = 1;
    options.run = check_run;
    options.context = host;
    host->right_runs = 0;
    host->status = pf_sweep(host->workspace, &options, NULL, &host->error);
    return NULL;
}

static bool was_refused(const Host *host, const char *words)
{
    return host->status != PF_OK && strstr(host->error.message, words);
}

/* A message of the program's is on its way meanwhile, with the tag that the sweep's have. */
static void sweep_beside_a_message(Host *host, int rank)
{
    int sent = 100 + rank, received = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isend(&sent, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &request);
    sweep(host);
    MPI_Recv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT(received == 101 - rank);
    EXPECT(host->status == PF_OK && host->right_runs == (rank == 0 ? RUNS : 0));
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler);
    EXPECT(handler == MPI_ERRORS_ARE_FATAL);
    MPI_Errhandler_free(&handler);
}

int main(int argc, char **argv)
{
    bool is_single = argc > 1 && strcmp(argv[1], "single") == 0;
    int level = 0, rank = 0;
    MPI_Init_thread(&argc, &argv, is_single ? MPI_THREAD_SINGLE : MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    pf_model *model = NULL;
    Host host = {.threads = is_single ? 0 : 2};
    EXPECT(pf_model_parse("param w = 1\ncoord x\nkinetic x'^2\npotential (w*x)^2\ninit x = 1", NULL, NULL, &model,
                          NULL) == PF_OK);
    EXPECT(pf_workspace_new(model, PF_BACKEND_AUTO, &host.workspace, NULL) == PF_OK);
    sweep_beside_a_message(&host, rank);

    if (is_single) {
        host.threads = 2;
        sweep(&host);
        EXPECT(rank != 0 || was_refused(&host, "MPI_THREAD_FUNNELED"));
        host.threads = 1;
    } else {
        pthread_t other = 0;
        EXPECT(pthread_create(&other, NULL, sweep, &host) == 0 && pthread_join(other, NULL) == 0);
        EXPECT(was_refused(&host, "only the thread that started MPI"));
    }
    sweep_beside_a_message(&host, rank);

    MPI_Finalize();
    sweep(&host);
    EXPECT(was_refused(&host, "MPI_Finalize"));
    pf_workspace_free(host.workspace);
    pf_model_free(model);
    return 0;
}
