/* From some equilibrium, or from none, to the one nearest the start. */
#include "analysis/stability/settle.h"

enum { MOST_SLIDES = 30 };

static const double PLANE_WEIGHT = 1e6; /* against a distance */

/* Of the distance from the start: a slide that is not worth taking, and the rounding of that distance. */
static const double SLIDE_DONE = 1e-11, DISTANCE_NOISE = 1e-14;

/* A slide that comes back to within this share of its length had no manifold to follow. */
static const double SURVIVING_SHARE = 0.25;

/* The start may sit on a ridge of the residual, or in a hollow that is no equilibrium. */
static pf_status settle_from_elsewhere(Settler *settler, bool *found, pf_error *error)
{
    static const double shares[] = {0.1, 1, 4};
    Reduced *reduced = &settler->reduced;
    int worst_place = settler->worst_place;
    double nearest = INFINITY;
    for (size_t k = 0; nearest == INFINITY && k < sizeof shares / sizeof *shares; k++)
        for (int side = -1; side <= 1; side += 2) {
            Draws draws = {k};
            TRY(settler_restore(settler, settler->start, error));
            pf_status status = reduced_wander(reduced, &draws, side * shares[k], false, error);
            if (status == PF_OK)
                status = settle(settler, found, error);
            if (!is_survivable(status))
                return status;
            double distance = reduced_distance(reduced, reduced->state, settler->start);
            if (status == PF_OK && *found && distance < nearest) {
                nearest = distance;
                settler_save(settler, settler->best);
            }
        }
    *found = nearest < INFINITY;
    settler->worst_place = worst_place;
    return settler_restore(settler, *found ? settler->best : settler->start, error);
}

/* The move along the null vectors, or along number `only` of them, that comes nearest to the start within the planes.
 */
static double find_slide(Settler *settler, int only)
{
    Reduced *reduced = &settler->reduced;
    const Spectrum *spectrum = &settler->spectrum;
    const double *null = spectrum->null + (only < 0 ? 0 : only * spectrum->size);
    int n = only < 0 ? spectrum->nullity : 1, size = reduced->size, rows = size + settler->plane_count;
    for (int k = 0; k < n; k++) {
        reduced_expand(reduced, null + k * spectrum->size, settler->change);
        for (int i = 0; i < size; i++)
            settler->system[i * n + k] = reduced->is_left_out[i] ? 0 : settler->change[i];
        for (int p = 0; p < settler->plane_count; p++)
            settler->system[(size + p) * n + k] = PLANE_WEIGHT * array_dot(settler->normals[p], settler->change, size);
    }
    for (int i = 0; i < rows; i++)
        settler->target[i] = i < size ? settler->start[i] - reduced->state[i] : 0;
    double *shares = settler->shares;
    if (dense_least_norm(&reduced->work, rows, n, settler->system, 1, settler->target, 0, shares, NULL) != DENSE_OK)
        return 0;
    array_clear(settler->step, size + 1);
    for (int k = 0; k < n; k++)
        array_add(settler->step, shares[k], null + k * spectrum->size, spectrum->size);
    return settler_spread_step(settler);
}

static pf_status slide(Settler *settler, pf_error *error)
{
    Reduced *reduced = &settler->reduced;
    double distance = reduced_distance(reduced, reduced->state, settler->start), share = 1;
    for (int round = 0, only = -1; round < MOST_SLIDES && distance > 0; round++) {
        spectrum_find_null_space(&settler->spectrum, reduced);
        int nullity = settler->spectrum.nullity;
        double length = nullity ? share * find_slide(settler, only) : 0;
        if (length <= SLIDE_DONE * distance && only >= 0 && ++only < nullity)
            continue;
        if (length <= SLIDE_DONE * distance)
            break;
        bool found = false;
        settler_save(settler, settler->best);
        array_scale(settler->change, share, reduced->size);
        settler_aim_at_zeros(settler, distance);
        TRY(settle_after_move(settler, settler->change, &found, error));
        double now = reduced_distance(reduced, reduced->state, settler->start);
        bool came_back = found && reduced_distance(reduced, reduced->state, settler->best) < SURVIVING_SHARE * length;
        if (found && !came_back && now <= distance * (1 + DISTANCE_NOISE)) {
            distance = now;
            only = -1;
            continue;
        }
        TRY(settler_restore(settler, settler->best, error));
        /* At a singular point of the set, only some of the null vectors lead along it. */
        share /= came_back ? 1 : 2;
        if (came_back ? nullity == 1 || ++only >= nullity : share < SURVIVING_SHARE / 2)
            break;
    }
    return PF_OK;
}

pf_status settle_nearest(Settler *settler, bool *found, pf_error *error)
{
    settler_save(settler, settler->start);
    pf_status first = settle(settler, found, error);
    if (!is_survivable(first))
        return first;
    *found &= first == PF_OK;
    settler->spectrum.is_vague = *found && settler->crept;
    if (*found)
        return slide(settler, error);

    /* If the first search ended where the equations have no answer, and no other succeeds, that stays the reason. */
    pf_error later;
    pf_status status = settle_from_elsewhere(settler, found, &later);
    if (status != PF_OK && error)
        *error = later;
    TRY(status);
    return *found ? slide(settler, error) : first;
}
