/* A user's program: prints the model's energy at t = 10. */
#include <pfaff.h>
#include <stdio.h>

/* The library has a function of this name inside, and the two must not meet. */
int arena_free = 0;

int main(int argc, char **argv)
{
    pf_model *model = NULL;
    pf_workspace *workspace = NULL;
    pf_error error = {0};
    double energy = 0;
    int failed = argc != 2 || pf_model_open(argv[1], NULL, &model, &error) ||
                 pf_workspace_new(model, PF_BACKEND_AUTO, &workspace, &error) || pf_start(workspace, &error) ||
                 pf_advance(workspace, 10, 1e-9, &error) || pf_get_one(workspace, PF_OUTPUT, 0, &energy, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    else
        printf("%.17g\n", energy);
    pf_workspace_free(workspace);
    pf_model_free(model);
    return failed;
}
