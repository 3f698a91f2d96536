/* A whole run. The numbers are the final time, the tolerance, the coordinates and the speeds; the answer is the final
 * coordinates and speeds, and the largest constraint residual at the end of a step. */
#include "side.h"

static void run(void *context, const double *numbers, size_t count, int answering)
{
    (void)count;
    Side *side = context;
    pf_simulate_options options = pf_simulate_defaults();
    options.to = numbers[0];
    options.tolerance = numbers[1];
    side_check(side, pf_set_one(side->workspace, PF_TIME, 0, 0, &side->error));
    side_set_state(side, numbers + 2);

    pf_answer *answer = NULL;
    side_check(side, pf_simulate(side->workspace, &options, answering ? &answer : NULL, &side->error));
    if (answering) {
        side_say_values(side, PF_COORDINATE);
        side_say_values(side, PF_SPEED);
        double drift = pf_item_number(pf_item_get(pf_answer_root(answer), "drift"));
        say_numbers(&drift, 1);
        pf_answer_free(answer);
    }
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
