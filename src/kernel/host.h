/* What the processor can do. */
#ifndef KERNEL_HOST_H
#define KERNEL_HOST_H

#include <math.h>
#include <stdbool.h>

#if defined(__x86_64__) && !defined(_WIN32)
#define HOST_X86 1
/* Marks a function that is called only when host_fuses(). */
#define FUSING __attribute__((target("avx2,fma")))
#else
#define HOST_X86 0
#define FUSING
#endif

/* Whether a multiply-add rounded once is an instruction. Where it is not, no back end fuses: software is too slow. */
static inline bool host_fuses(void)
{
#if HOST_X86
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#elif defined(FP_FAST_FMA) || defined(__ARM_FEATURE_FMA)
    return true;
#else
    return false;
#endif
}

/* Whether AVX-512 offers 32 vector registers. */
static inline bool host_has_32_registers(void)
{
#if HOST_X86
    return __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq");
#else
    return false;
#endif
}

#endif
