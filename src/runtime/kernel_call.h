/* How a kernel is called, be it machine code, an interpreted tape or exported C. */
#ifndef RUNTIME_KERNEL_CALL_H
#define RUNTIME_KERNEL_CALL_H

/* `results` must not overlap a variable that the kernel reads. Neither array needs alignment beyond a double's. */
typedef void (*KernelFunction)(const double *variables, double *results, void *memory);

typedef struct KernelCall {
    KernelFunction prologue; /* what depends on parameters alone, kept in `memory`; it writes no result */
    KernelFunction body;     /* writes every result; NULL when there is no kernel */
    void *memory;
    unsigned long long stamp; /* of the parameters that the prologue last saw; 0 before its first run */
} KernelCall;

/* `stamp` is above 0, and changes whenever a parameter does. */
static inline void kernel_run(KernelCall *call, unsigned long long stamp, const double *variables, double *results)
{
    if (call->stamp != stamp) {
        call->prologue(variables, results, call->memory);
        call->stamp = stamp;
    }
    call->body(variables, results, call->memory);
}

#endif
