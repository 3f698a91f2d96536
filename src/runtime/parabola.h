/* The parabola through three points, for finding a maximum between samples. */
#ifndef RUNTIME_PARABOLA_H
#define RUNTIME_PARABOLA_H

#include <math.h>

typedef struct Parabola {
    double x[3], y[3];
} Parabola;

static inline double parabola_slope(const Parabola *p)
{
    return (p->y[1] - p->y[0]) / (p->x[1] - p->x[0]);
}

/* Half its second derivative. */
static inline double parabola_bend(const Parabola *p)
{
    return ((p->y[2] - p->y[1]) / (p->x[2] - p->x[1]) - parabola_slope(p)) / (p->x[2] - p->x[0]);
}

static inline double parabola_at(const Parabola *p, double x)
{
    return p->y[0] + (x - p->x[0]) * (parabola_slope(p) + (x - p->x[1]) * parabola_bend(p));
}

/* NaN when it has no maximum. */
static inline double parabola_summit(const Parabola *p)
{
    double bend = parabola_bend(p);
    return bend < 0 ? 0.5 * (p->x[0] + p->x[1] - parabola_slope(p) / bend) : NAN;
}

/* Puts a new point in the place of the lowest. */
static inline void parabola_climb(Parabola *p, double x, double y)
{
    int lowest = p->y[1] < p->y[0];
    lowest = p->y[2] < p->y[lowest] ? 2 : lowest;
    p->x[lowest] = x;
    p->y[lowest] = y;
}

#endif
