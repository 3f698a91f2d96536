#include "base/threads.h"

#include <omp.h>

pf_status threads_choose(int wanted, int *threads, pf_error *error)
{
    if (wanted < 0 || wanted > MOST_THREADS)
        return FAIL(error, PF_BAD_INPUT, "the number of threads must lie between 1 and %d, or be 0 for all processors",
                    MOST_THREADS);
    int count = wanted > 0 ? wanted : omp_get_max_threads();
    *threads = count < MOST_THREADS ? count : MOST_THREADS;
    return PF_OK;
}

int thread_number(void)
{
    return omp_get_thread_num();
}
