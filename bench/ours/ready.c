/* From a model's file to its first accelerations. The answer, to be asked for before any timing, is the process's peak
 * memory in bytes before and after. */
#include "side.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* getrusage would count the peak of the process that started this one. */
static double peak_bytes(void)
{
    static const char key[] = "VmHWM:";
    FILE *status = fopen("/proc/self/status", "r");
    if (!status)
        give_up("cannot read /proc/self/status");
    double kibibytes = 0;
    for (char line[256]; fgets(line, sizeof line, status);)
        if (strncmp(line, key, strlen(key)) == 0)
            kibibytes = strtod(line + strlen(key), NULL);
    fclose(status);
    return 1024 * kibibytes;
}

static void run(void *argv, const double *numbers, size_t count, int answering)
{
    (void)numbers, (void)count;
    double before = answering ? peak_bytes() : 0, acceleration;
    Side side;
    side_open(&side, argv);
    side_check(&side, pf_get_one(side.workspace, PF_ACCELERATION, 0, &acceleration, &side.error));
    if (answering)
        say_numbers((double[]){before, peak_bytes()}, 2);
    side_close(&side);
}

int main(int argc, char **argv)
{
    (void)argc;
    return serve((Job){argv, NULL, run});
}
