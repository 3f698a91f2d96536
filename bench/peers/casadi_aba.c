/* Calls the C that casadi_generate.py wrote and compiled. Usage: casadi_aba LIBRARY
 * States and answers are those of pinocchio_aba. */
#include "worker.h"

#include <dlfcn.h>

enum { MAX_SPEEDS = 256 };

typedef int (*Function)(const double **inputs, double **outputs, long long *integer_work, double *work, int memory);
typedef const long long *(*Sparsity)(long long input); /* begins with the number of rows */

typedef struct Generated {
    Function aba;
    long long nq, nv;
} Generated;

static void run(void *context, const double *numbers, size_t count, int answering)
{
    const Generated *code = (const Generated *)context;
    double acceleration[MAX_SPEEDS], *outputs[] = {acceleration};
    for (const double *state = numbers; state < numbers + count; state += code->nq + 2 * code->nv) {
        const double *inputs[] = {state, state + code->nq, state + code->nq + code->nv};
        code->aba(inputs, outputs, NULL, NULL, 0);
        if (answering)
            say_numbers(acceleration, (size_t)code->nv);
    }
}

int main(int argc, char **argv)
{
    void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (!library)
        give_up("usage: casadi_aba LIBRARY");
    Sparsity sparsity = (Sparsity)dlsym(library, "aba_sparsity_in");
    Generated code = {(Function)dlsym(library, "aba"), sparsity(0)[0], sparsity(1)[0]};
    if (code.nv > MAX_SPEEDS)
        give_up("too many speeds");
    return serve((Job){&code, NULL, run});
}
