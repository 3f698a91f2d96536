/* A model's outputs at one state: the numbers are the coordinates and the speeds. */
#include "side.h"

static void run(void *context, const double *numbers, size_t count, int answering)
{
    (void)count, (void)answering;
    Side *side = context;
    side_set_state(side, numbers);
    side_say_values(side, PF_OUTPUT);
}

int main(int argc, char **argv)
{
    (void)argc;
    Side side;
    side_open(&side, argv);
    int status = serve((Job){&side, NULL, run});
    side_close(&side);
    return status;
}
