/* Opens a model, changes a parameter, reads accelerations and a constraint force, and steps the motion.
 * Run it from the folder that holds examples/. */
#include <pfaff.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static pf_error error;

static void must(pf_status status)
{
    if (status != PF_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

/* In a fast loop, find each name once and keep its kind and index. */
static double get(const pf_model *model, pf_workspace *workspace, const char *name)
{
    pf_kind kind;
    int index;
    double value;
    must(pf_find(model, name, &kind, &index, &error));
    must(pf_get_one(workspace, kind, index, &value, &error));
    return value;
}

static int agrees(const char *what, double got, double expected)
{
    printf("%-28s %12.8f   expected %12.8f\n", what, got, expected);
    return fabs(got - expected) <= 1e-7;
}

int main(void)
{
    pf_model *model;
    pf_workspace *workspace;
    must(pf_model_open("examples/pendulum.pf", NULL, &model, &error));
    must(pf_workspace_new(model, PF_BACKEND_AUTO, &workspace, &error));
    must(pf_assign(workspace, "m=3", &error));
    must(pf_start(workspace, &error));

    /* Let go with its rod level, the bob first falls freely. */
    const double m = 3, L = 2, g = 9.81;
    int good = agrees("z'' at the start", get(model, workspace, "z''"), -g);

    /* It reaches the bottom after a quarter period, sqrt(L/g) K(1/2), where the rod pulls with three times its weight.
     */
    const double quarter = sqrt(L / g) * 1.854074677301372;
    for (int i = 0; i < 1000; i++)
        must(pf_step(workspace, quarter / 1000, &error));
    good &= agrees("x at the bottom", get(model, workspace, "x"), 0);
    good &= agrees("tension at the bottom", get(model, workspace, "tension"), 3 * m * g);

    pf_workspace_free(workspace);
    pf_model_free(model);
    return good ? EXIT_SUCCESS : EXIT_FAILURE;
}
