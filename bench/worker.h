/* One side of a comparison, as a process that answers harness/workers.py a line at a time. It is C and C++ alike. */
#ifndef BENCH_WORKER_H
#define BENCH_WORKER_H

#include <stddef.h>

typedef struct Job {
    void *context;
    void (*names)(void *context); /* says each name with say_name; may be NULL */

    /* Does the work once on the numbers that were loaded, such as a table of states. When `answering`, which is never
     * timed, it says its results with say_numbers. */
    void (*run)(void *context, const double *numbers, size_t count, int answering);
} Job;

/* Serves requests until its input ends:
 *   names            the names, with a tab after each
 *   load N X1 .. XN  keeps the numbers
 *   answer           the results of one run
 *   time N           the seconds that N runs take: on the processor, and by the wall clock */
int serve(Job job);

void say_name(const char *name);
void say_numbers(const double *numbers, size_t count);

__attribute__((noreturn)) void give_up(const char *reason);

#endif
