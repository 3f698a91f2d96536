/* How many threads to start, and which one this is. The threads themselves are OpenMP's. */
#ifndef BASE_THREADS_H
#define BASE_THREADS_H

#include "base/error.h"

enum { MOST_THREADS = 1024 };

/* `wanted` is a user's number; 0 is one for each processor that this process may use, or OMP_NUM_THREADS. */
pf_status threads_choose(int wanted, int *threads, pf_error *error);

/* From 0, which is the thread that opened the parallel region. OpenMP may start fewer than were asked for. */
int thread_number(void);

#endif
