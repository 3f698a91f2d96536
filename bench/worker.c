#include "worker.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void give_up(const char *reason)
{
    fprintf(stderr, "%s\n", reason);
    exit(1);
}

static double seconds_now(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void say_name(const char *name)
{
    printf("%s\t", name);
}

void say_numbers(const double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        printf("%.17g\t", numbers[i]);
}

static double read_number(void)
{
    char word[64], *end = word;
    double number = scanf("%63s", word) == 1 ? strtod(word, &end) : 0;
    if (end == word || *end)
        give_up("the request lacks a number");
    return number;
}

static double *read_numbers(size_t count)
{
    double *numbers = (double *)malloc((count + 1) * sizeof *numbers);
    if (!numbers)
        give_up("out of memory");
    for (size_t i = 0; i < count; i++)
        numbers[i] = read_number();
    return numbers;
}

static void say_times(Job job, const double *numbers, size_t count, long runs)
{
    double wall = seconds_now(CLOCK_MONOTONIC), processor = seconds_now(CLOCK_PROCESS_CPUTIME_ID);
    for (long i = 0; i < runs; i++)
        job.run(job.context, numbers, count, 0);
    double taken[] = {seconds_now(CLOCK_PROCESS_CPUTIME_ID) - processor, seconds_now(CLOCK_MONOTONIC) - wall};
    say_numbers(taken, 2);
}

int serve(Job job)
{
    double *numbers = NULL;
    size_t count = 0;
    char request[16];
    while (scanf("%15s", request) == 1) {
        if (strcmp(request, "names") == 0 && job.names) {
            job.names(job.context);
        } else if (strcmp(request, "load") == 0) {
            free(numbers);
            count = (size_t)read_number();
            numbers = read_numbers(count);
        } else if (strcmp(request, "answer") == 0) {
            job.run(job.context, numbers, count, 1);
        } else if (strcmp(request, "time") == 0) {
            say_times(job, numbers, count, (long)read_number());
        } else {
            give_up("unknown request");
        }
        putchar('\n');
        fflush(stdout);
    }
    free(numbers);
    return 0;
}
