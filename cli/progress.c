#include "progress.h"

#include "signals.h"

#include <math.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

static const double QUIET_SECONDS = 1, SECONDS_BETWEEN_DRAWINGS = 0.1;
enum { WIDEST_BAR = 40, COLUMNS_BESIDE_BAR = 26, USUAL_COLUMNS = 80 };

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

Progress progress_begin(const Session *session)
{
    signals_catch_stops();
    bool rows_on_screen = session->stdout_taken && isatty(STDOUT_FILENO);
    double started = now();
    return (Progress){started, started + QUIET_SECONDS, isatty(STDERR_FILENO) && !rows_on_screen, false};
}

static int bar_width(void)
{
    struct winsize size = {0};
    int columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : USUAL_COLUMNS;
    return (int)fmin(fmax(columns - COLUMNS_BESIDE_BAR, 0), WIDEST_BAR);
}

static void draw(double fraction, double elapsed)
{
    char bar[WIDEST_BAR + 1] = "";
    int width = bar_width();
    for (int i = 0; i < width; i++)
        bar[i] = i + 1 <= fraction * width ? '#' : '.';

    char left[32] = "";
    double seconds = ceil(elapsed * (1 - fraction) / fraction);
    if (seconds < 100)
        snprintf(left, sizeof left, "%.0f s left", seconds);
    else if (seconds < 100 * 60)
        snprintf(left, sizeof left, "%.0f min left", seconds / 60);
    else if (seconds < 1000 * 3600)
        snprintf(left, sizeof left, "%.0f h left", seconds / 3600);
    fprintf(stderr, "\r[%s] %3d%%  %s\033[K", bar, (int)(100 * fraction), left);
}

int progress_report(void *context, double fraction)
{
    Progress *progress = context;
    double time = progress->on_terminal ? now() : 0;
    if (progress->on_terminal && time >= progress->next_drawing) {
        draw(fmin(fmax(fraction, 0), 1), time - progress->started);
        progress->drawn = true;
        progress->next_drawing = time + SECONDS_BETWEEN_DRAWINGS;
    }
    return signals_ask_for_stop();
}

void progress_end(Progress *progress)
{
    if (progress->drawn)
        fputs("\r\033[K", stderr);
    progress->drawn = false;
}
