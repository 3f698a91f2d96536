#include "kernel/kernel.h"

#include "kernel/host.h"
#include "kernel/interpreter.h"

#include <stdlib.h>

struct Kernel {
    KernelCall call;
    Arena arena;
    int operations;
};

pf_status kernel_choose_backend(pf_backend wanted, pf_backend *chosen, pf_error *error)
{
    (void)error;
    *chosen = wanted == PF_FASTEST ? PF_PORTABLE : wanted;
    return PF_OK;
}

static pf_status build(Kernel *kernel, const KernelSpec *spec, Arena *scratch, pf_error *error)
{
    Tape tape;
    TRY(tape_build(&tape, spec, scratch, &kernel->arena, error));
    kernel->operations = tape.operations;
    return interpreter_compile(&tape, host_fuses(), scratch, &kernel->arena, &kernel->call, error);
}

pf_status kernel_compile(const KernelSpec *spec, Kernel **kernel, pf_error *error)
{
    *kernel = calloc(1, sizeof **kernel);
    if (!*kernel)
        return FAIL_NO_MEMORY(error);
    Arena scratch = {0};
    pf_status status = build(*kernel, spec, &scratch, error);
    arena_free(&scratch);
    if (status != PF_OK) {
        kernel_free(*kernel);
        *kernel = NULL;
    }
    return status;
}

KernelCall kernel_call(Kernel *kernel)
{
    return kernel->call;
}

void kernel_free(Kernel *kernel)
{
    if (!kernel)
        return;
    arena_free(&kernel->arena);
    free(kernel);
}

int kernel_operations(const Kernel *kernel)
{
    return kernel->operations;
}
