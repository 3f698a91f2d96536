/* From a model's file to the whole answer of holonomy. The answer given here is its growth vector. */
#include "side.h"

static void run(void *argv, const double *numbers, size_t count, int answering)
{
    (void)numbers, (void)count;
    Side side;
    pf_answer *answer = NULL;
    side_open(&side, argv);
    side_check(&side, pf_holonomy(side.workspace, NULL, &answer, &side.error));
    const pf_item *growth = pf_item_get(pf_answer_root(answer), "growth");
    for (int level = 0; answering && level < pf_item_count(growth); level++)
        say_numbers((double[]){pf_item_number(pf_item_at(growth, level))}, 1);
    pf_answer_free(answer);
    side_close(&side);
}

int main(int argc, char **argv)
{
    (void)argc;
    return serve((Job){argv, NULL, run});
}
