#include "signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

/* A write to a pipe that nobody reads never gets to look for a stop. */
enum { SECONDS_OF_GRACE = 5 };

/* `timeout`, a closing terminal and mpirun each send one request twice, and only a person means the second. */
enum { MILLISECONDS_OF_ECHO = 500 };

static atomic_int caught_signal;
static atomic_llong caught_at; /* in milliseconds */

static void mask_closed_pipe(int how)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    pthread_sigmask(how, &signals, NULL);
}

void signals_begin(void)
{
    signal(SIGXFSZ, SIG_IGN);
    mask_closed_pipe(SIG_BLOCK);
}

void signals_pass_closed_pipe_on(void)
{
    mask_closed_pipe(SIG_UNBLOCK);
}

void signals_pass_stop_on(void)
{
    int number = caught_signal;
    if (number) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

static void end_grace(int number)
{
    (void)number;
    signals_pass_stop_on();
}

static void catch_stop(int number)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    long long now = 1000LL * time.tv_sec + time.tv_nsec / 1000000, first = 0;
    if (atomic_compare_exchange_strong(&caught_at, &first, now)) {
        caught_signal = number;
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = end_grace}, NULL);
        alarm(SECONDS_OF_GRACE);
    } else if (number == SIGINT && now - first > MILLISECONDS_OF_ECHO) {
        signals_pass_stop_on();
    }
}

void signals_catch_stops(void)
{
    static const int stops[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction before, action = {.sa_handler = catch_stop, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < sizeof stops / sizeof *stops; i++)
        if (sigaction(stops[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN) /* as under nohup */
            sigaction(stops[i], &action, NULL);
}

bool signals_ask_for_stop(void)
{
    return caught_signal != 0;
}
