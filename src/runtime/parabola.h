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

static inline int parabola_highest(const Parabola *p)
{
    int highest = p->y[1] > p->y[0];
    return p->y[2] > p->y[highest] ? 2 : highest;
}

/* The rest is for a maximum that may be a corner, which no parabola describes. The points are in order. */

/* The chord through the middle point and the other end, continued to the end `side`. Between the middle and that end,
 * a concave curve stays under this line. */
static inline double parabola_chord_beyond(const Parabola *p, int side)
{
    return p->y[1] + (p->y[1] - p->y[2 - side]) * (p->x[side] - p->x[1]) / (p->x[1] - p->x[2 - side]);
}

/* The end, 0 or 2, toward which there is more room for a maximum. */
static inline int parabola_open_side(const Parabola *p)
{
    return parabola_chord_beyond(p, 0) > parabola_chord_beyond(p, 2) ? 0 : 2;
}

/* Takes in a point between the middle and the end `side`, and keeps the three around the highest. */
static inline void parabola_close_in(Parabola *p, int side, double x, double y)
{
    int place = side;
    if (y > p->y[1] || p->y[side] > p->y[1]) {
        p->x[2 - side] = p->x[1];
        p->y[2 - side] = p->y[1];
        place = 1;
    }
    p->x[place] = x;
    p->y[place] = y;
}

#endif
