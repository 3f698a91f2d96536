/* A repeatable sequence of random numbers (SplitMix64), for searches and probes. */
#ifndef BASE_DRAWS_H
#define BASE_DRAWS_H

#include <stdint.h>

/* Any state is a good seed. */
typedef struct Draws {
    uint64_t state;
} Draws;

static inline uint64_t draw_bits(Draws *draws)
{
    uint64_t z = draws->state += 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

/* Uniform in [-1, 1). */
static inline double draw_uniform(Draws *draws)
{
    return (double)(draw_bits(draws) >> 11) * 0x1p-52 - 1;
}

/* Of either sign, and between 1/2 and 1 in size: never near zero. */
static inline double draw_sizeable(Draws *draws)
{
    double x = draw_uniform(draws);
    return (x + (x < 0 ? -1 : 1)) / 2;
}

#endif
