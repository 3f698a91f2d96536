#include "runtime/pose.h"

#include "runtime/arrays.h"
#include "runtime/fallback.h"
#include "runtime/parabola.h"

/* The middle of the gap between the stages at 1/3 and 3/5 of a DOP853 step. */
static const double GAP = 7.0 / 15;

/* A cheap measure of sigma is trusted to rule a pose out only beyond this many times the reach. */
static const double CAUTION = 3;

/* On a predicted path sigma misses zero by the prediction's error; a dip to this share of its value now is a pose. */
static const double DEEP_DIP = 0.15;

/* Above this no pose is near. */
static const double FAR_SIGMA = 0.5;

enum { REFINEMENTS = 5 };

/* Sigma at the state that the present rates and accelerations predict after `time`. */
static double sigma_after(Engine *engine, double time)
{
    const Dop853 *stepper = &engine->stepper;
    int positions = engine->system->position_count, n = engine->system->speed_count;
    array_copy(engine->state, stepper->start, engine->state_size);
    array_add(engine->speeds, 0.5 * time, stepper->rates[0] + positions, n);
    engine_position_rates(engine, engine->speeds, engine->saved_state);
    array_add(engine->state, time, engine->saved_state, positions);
    array_add(engine->speeds, 0.5 * time, stepper->rates[0] + positions, n);
    engine_normalise_attitudes(engine);
    *engine->time = engine->step_start + time;
    engine_note_motion(engine);
    engine_update_settings(engine);
    return fallback_sigma(engine, engine_rank(engine));
}

/* The condition of an unrolled solve comes free with each step, and its trend rules most poses out. */
static bool trend_rules_out(Engine *engine, double reach)
{
    StepHistory *history = &engine->history;
    const Plan *plan = engine->plan;
    if (!plan) {
        history->sigma_plan = NULL;
        return false;
    }
    double sigma = sqrt(plan->rank / engine->stepper.rates[0][engine->state_size]);
    if (history->sigma_plan != plan || history->sigma_time != engine->step_start) {
        history->sigma_fall = history->sigma_plan == plan
                                  ? (history->sigma - sigma) / (engine->step_start - history->sigma_time)
                                  : INFINITY;
        history->sigma = sigma;
        history->sigma_time = engine->step_start;
        history->sigma_plan = plan;
    }
    return sigma > FAR_SIGMA + 0.25 || sigma > CAUTION * reach * history->sigma_fall;
}

double pose_ahead(Engine *engine, double reach)
{
    if (!engine->fallback || engine_rank(engine) < 2 || trend_rules_out(engine, reach))
        return INFINITY;
    double now = sigma_after(engine, 0), probe = 0.05 * reach, soon = sigma_after(engine, probe);
    double guess = probe * now / (now - soon);
    if (now > FAR_SIGMA || !(soon < now) || guess > 2 * reach)
        return INFINITY;

    /* Sigma has a corner at the pose, but its square is smooth. */
    double there = sigma_after(engine, guess), lowest = there, when = guess;
    Parabola parabola = {{0, probe, guess}, {-now * now, -soon * soon, -there * there}};
    for (int i = 0; i < REFINEMENTS; i++) {
        double time = parabola_summit(&parabola);
        if (!(time > 0 && time < 2 * reach) || fabs(time - when) < 1e-3 * when)
            break;
        double sigma = sigma_after(engine, time);
        parabola_climb(&parabola, time, -sigma * sigma);
        if (sigma < lowest) {
            lowest = sigma;
            when = time;
        }
    }
    return lowest < DEEP_DIP * now && when <= reach ? when : INFINITY;
}

bool pose_fit_step(double time_to_pose, double *h)
{
    bool fits_now = time_to_pose <= 1.1 * GAP * *h;
    *h = fits_now ? time_to_pose / GAP : smaller_of(*h, time_to_pose / (1 + GAP));
    return fits_now;
}
