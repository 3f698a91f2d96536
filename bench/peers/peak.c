/* The most scalar arithmetic that one core can do. Usage: peak fma|mixed
 * Some cores have adders beside their multipliers, and reach their peak only on a mixture.
 * The answer is the number of instructions in a run. */
#include "worker.h"

#include <string.h>

enum { TURNS = 10000, INSTRUCTIONS_A_TURN = 24 };

/* Twelve chains hide the latency of an FMA, and the additions wait for nothing. */
#define FMA(n) "vfmadd231sd %%xmm14, %%xmm15, %%xmm" #n "\n"
#define FMA_TWICE(n, m) FMA(n) FMA(m) FMA(n) FMA(m)
#define ADD "vaddsd %%xmm14, %%xmm15, %%xmm13\n"
#define FMA_AND_ADD(n, m) FMA(n) ADD FMA(m) ADD
#define TURN(PAIR) PAIR(0, 1) PAIR(2, 3) PAIR(4, 5) PAIR(6, 7) PAIR(8, 9) PAIR(10, 11)
#define REPEAT(instructions)                                                                                           \
    __asm__ volatile("vzeroall\n1:\n" instructions "dec %0\njnz 1b"                                                    \
                     : "+r"(turns)                                                                                     \
                     :                                                                                                 \
                     : "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10",  \
                       "xmm11", "xmm12", "xmm13", "xmm14", "xmm15")

static void run(void *kind, const double *numbers, size_t count, int answering)
{
    (void)numbers, (void)count;
    long turns = TURNS;
    if (strcmp(kind, "mixed") == 0)
        REPEAT(TURN(FMA_AND_ADD));
    else
        REPEAT(TURN(FMA_TWICE));
    if (answering)
        say_numbers((double[]){TURNS * INSTRUCTIONS_A_TURN}, 1);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        give_up("usage: peak fma|mixed");
    return serve((Job){argv[1], NULL, run});
}
