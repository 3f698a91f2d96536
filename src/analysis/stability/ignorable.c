#include "analysis/stability/ignorable.h"

enum {
    GENERIC_STATES = 2,
    GENERIC_SLICES = 2,
    SPARE_SAMPLES = 6,
    MOST_SUBSETS = 2000,
    MOST_TURNING_SUGGESTIONS = 8,
    NAME_ROOM = 256
};

static const double NEARBY = 0.4; /* of `reach` */

/* A fit leaves more rounding than one evaluation does, and has singular values that are rounding too. */
static const double FIT_TOLERANCE = 1e-9, FIT_CUTOFF = 1e-11;

/* The size of a fitted entry, in those of the largest. */
static const double FIT_SIZE = 16;

typedef struct Trial {
    Reduced *reduced;
    Arena arena;
    Draws draws;
    double *home;
    int *speeds, speed_count; /* the ignorable ones */
    int blamed_place, blamed_row;
} Trial;

static pf_status trial_begin(Trial *trial, Reduced *reduced, pf_error *error)
{
    *trial = (Trial){.reduced = reduced, .blamed_place = -1, .blamed_row = -1};
    trial->home = arena_copy(&trial->arena, reduced->state, (size_t)reduced->size, sizeof(double));
    trial->speeds = NEW(&trial->arena, int, reduced->size);
    TRY(arena_status(&trial->arena, error));
    for (int i = reduced->first_speed; i < reduced->first_state; i++)
        if (reduced->is_ignorable[i])
            trial->speeds[trial->speed_count++] = i;
    return PF_OK;
}

static pf_status trial_end(Trial *trial, pf_status status, pf_error *error)
{
    if (trial->home)
        array_copy(trial->reduced->state, trial->home, trial->reduced->size);
    arena_free(&trial->arena);
    engine_note_change(&trial->reduced->workspace->engine);
    return status == PF_OK ? reduced_linearise(trial->reduced, error) : status;
}

static pf_status go_near(Trial *trial, const double *state, bool with_shifts, pf_error *error)
{
    TRY(reduced_go(trial->reduced, state, error));
    return reduced_wander(trial->reduced, &trial->draws, NEARBY, with_shifts, error);
}

static void forget_symmetry(Reduced *reduced)
{
    reduced->turning.applies = false;
    flags_clear(reduced->varies_with_shift, reduced->size);
    for (int i = reduced->first_speed; i < reduced->first_state; i++)
        reduced->readiness[i] = FOLLOWS_IF_BEST;
}

static bool moves_with_a_shift(const Reduced *reduced, int place)
{
    for (int k = 0; k < reduced->shift_count; k++)
        if (!sized_is_zero(reduced_follow(reduced, place, reduced->shifts[k])))
            return true;
    return false;
}

static bool follows_the_rest(const Reduced *reduced, int place)
{
    for (int k = 0; k < reduced->free_count; k++)
        if (!sized_is_zero(reduced_follow(reduced, place, reduced->free[k])))
            return true;
    return false;
}

/* An ignorable position that only the other coordinates move is one of them in disguise. One that nothing moves, such
 * as the height of a level robot, does no harm. */
static bool shifts_stand_apart(Trial *trial)
{
    const Reduced *reduced = trial->reduced;
    for (int i = 0; i < reduced->first_speed; i++)
        if (reduced->is_ignorable[i] && !moves_with_a_shift(reduced, i) && follows_the_rest(reduced, i)) {
            trial->blamed_place = i;
            trial->blamed_row = reduced->pivot_row[i];
            return false;
        }
    return true;
}

/* Whether, with the present z held, no shift changes the rate of any of it. */
static bool rates_are_invariant(const Reduced *reduced)
{
    for (int k = 0; k < reduced->free_count; k++) {
        if (reduced->readiness[reduced->free[k]] == FOLLOWS_FIRST)
            return false;
        for (int s = 0; s < reduced->shift_count; s++)
            if (!sized_below(reduced_rate(reduced, reduced->free[k])[reduced->shifts[s]], SIZED_SURELY_NOT_ZERO))
                return false;
    }
    return true;
}

static bool next_subset(int *chosen, int count, int among)
{
    int k = count - 1;
    while (k >= 0 && chosen[k] == among - count + k)
        k--;
    if (k < 0)
        return false;
    for (chosen[k++]++; k < count; k++)
        chosen[k] = chosen[k - 1] + 1;
    return true;
}

/* Tries each choice of the ignorable speeds that have to be independent, the last declared first. */
static bool choose_invariant_speeds(Trial *trial, int *chosen)
{
    Reduced *reduced = trial->reduced;
    int needed = 0, among = trial->speed_count;
    for (int j = 0; j < among; j++)
        reduced->readiness[trial->speeds[j]] = FOLLOWS_FIRST;
    reduced_partition(reduced);
    for (int j = 0; j < among; j++) {
        chosen[j] = j;
        needed += reduced->pivot_row[trial->speeds[j]] < 0;
    }
    for (int tries = 0; tries < MOST_SUBSETS; tries++) {
        for (int j = 0; j < among; j++)
            reduced->readiness[trial->speeds[j]] = FOLLOWS_FIRST;
        for (int k = 0; k < needed; k++)
            reduced->readiness[trial->speeds[among - 1 - chosen[k]]] = FOLLOWS_LAST;
        reduced_partition(reduced);
        if (rates_are_invariant(reduced))
            return true;
        if (!next_subset(chosen, needed, among))
            break;
    }
    return false;
}

/* The choice that served at one state may be singular at the equilibrium, so all invariant speeds are admitted. */
static pf_status find_invariant_speeds(Trial *trial, bool *found, pf_error *error)
{
    Reduced *reduced = trial->reduced;
    int *chosen = NEW(&trial->arena, int, trial->speed_count);
    TRY(arena_status(&trial->arena, error));
    *found = choose_invariant_speeds(trial, chosen);
    for (int j = 0; j < trial->speed_count; j++)
        reduced->readiness[trial->speeds[j]] =
            moves_with_a_shift(reduced, trial->speeds[j]) ? FOLLOWS_FIRST : FOLLOWS_IF_BEST;
    for (int k = 1; *found && k < GENERIC_STATES; k++) {
        reduced_partition(reduced);
        TRY(reduced_wander(reduced, &trial->draws, NEARBY, true, error));
        *found = rates_are_invariant(reduced);
    }
    for (int j = 0; j < trial->speed_count; j++)
        reduced->varies_with_shift[trial->speeds[j]] = reduced->readiness[trial->speeds[j]] == FOLLOWS_FIRST;
    return PF_OK;
}

/* The linear equations for each G[k]. A shift dq, with the turn du = G u, keeps the speed constraints and the rates of
 * all that is not ignorable, and turns the ignorable accelerations as it does the speeds:
 *
 *   df/dq dq + df/du G u = 0,      da/dq dq + da/du G u = G a.
 */
typedef struct Fit {
    int rows, unknowns, shifts;
    double *matrix, *targets, *target_sizes, *solution; /* each row is scaled by the size of its terms */
    int *origins;                                       /* by row: that of the Jacobian */
} Fit;

static void add_fit_row(const Trial *trial, Fit *fit, int origin)
{
    const Reduced *reduced = trial->reduced;
    const Jacobian *jacobian = &reduced->jacobian;
    const Sized *row = sized_row(&jacobian->matrix, origin);
    int n = trial->speed_count;
    double *coefficients = fit->matrix + (size_t)fit->rows * (size_t)fit->unknowns, size = 0;
    double *targets = fit->targets + fit->rows * fit->shifts, *sizes = fit->target_sizes + fit->rows * fit->shifts;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            double speed = reduced->state[trial->speeds[j]];
            Sized entry = sized_product(row[trial->speeds[i]], (Sized){speed, fabs(speed)});
            Sized rate =
                sized_row(&jacobian->matrix, jacobian->first_rate_row + trial->speeds[j])[jacobian->value_column];
            entry = sized_add_product(entry, origin == jacobian->first_rate_row + trial->speeds[i] ? -1 : 0, rate,
                                      (Sized){1, 1});
            coefficients[i * n + j] = entry.value;
            size = larger_of(size, entry.size);
        }
    for (int k = 0; k < fit->shifts; k++) {
        Sized target = {0, 0};
        for (int q = 0; q < reduced->first_speed; q++)
            target = sized_add_product(target, -1, row[q], reduced_follow(reduced, q, reduced->shifts[k]));
        targets[k] = sized_is_zero(target) ? 0 : target.value;
        sizes[k] = target.size;
    }
    size = size > 0 ? size : 1;
    array_scale(coefficients, 1 / size, fit->unknowns);
    array_scale(targets, 1 / size, fit->shifts);
    array_scale(sizes, 1 / size, fit->shifts);
    fit->origins[fit->rows++] = origin;
}

static void keep_turning(Trial *trial, const Fit *fit, int shift)
{
    Reduced *reduced = trial->reduced;
    double largest = 0, worst = FIT_TOLERANCE;
    for (int u = 0; u < fit->unknowns; u++)
        largest = larger_of(largest, fabs(fit->solution[u * fit->shifts + shift]));
    for (int u = 0; u < fit->unknowns; u++) {
        Sized entry = {fit->solution[u * fit->shifts + shift], FIT_SIZE * largest};
        reduced->turning.entries[shift * fit->unknowns + u] = sized_is_zero(entry) ? (Sized){0, 0} : entry;
    }
    for (int r = 0; r < fit->rows; r++) {
        const double *coefficients = fit->matrix + (size_t)r * (size_t)fit->unknowns;
        double miss = fit->targets[r * fit->shifts + shift];
        for (int u = 0; u < fit->unknowns; u++)
            miss -= coefficients[u] * fit->solution[u * fit->shifts + shift];
        double size = larger_of(fit->target_sizes[r * fit->shifts + shift], largest);
        if (!(fabs(miss) <= worst * size) &&
            (trial->blamed_place < 0 || trial->blamed_place == reduced->shifts[shift])) {
            worst = fabs(miss) / size;
            trial->blamed_place = reduced->shifts[shift];
            trial->blamed_row = fit->origins[r];
        }
    }
}

static bool is_turn(const Reduced *reduced, int place)
{
    return reduced->jacobian.is_angle[reduced->workspace->system.speeds[place - reduced->first_speed].position];
}

/* A free body has many symmetries, and each gives other steady motions. The usual one, of axes fixed in the body,
 * turns velocities among themselves and rates of turn among themselves, so that is tried first. */
static pf_status solve_fit(Trial *trial, const Fit *fit, pf_error *error)
{
    size_t area = (size_t)fit->rows * (size_t)fit->unknowns;
    double *unmixed = arena_copy(&trial->arena, fit->matrix, area, sizeof *unmixed);
    DenseWork work;
    TRY(dense_work_init(&work, &trial->arena, fit->rows, fit->unknowns, error));
    for (int u = 0, n = trial->speed_count; u < fit->unknowns; u++) {
        bool mixes = is_turn(trial->reduced, trial->speeds[u / n]) != is_turn(trial->reduced, trial->speeds[u % n]);
        for (size_t at = (size_t)u; mixes && at < area; at += (size_t)fit->unknowns)
            unmixed[at] = 0;
    }
    for (int attempt = 0; attempt == 0 || (attempt == 1 && trial->blamed_place >= 0); attempt++) {
        DenseStatus status = dense_least_norm(&work, fit->rows, fit->unknowns, attempt ? fit->matrix : unmixed,
                                              fit->shifts, fit->targets, FIT_CUTOFF, fit->solution, NULL);
        if (status != DENSE_OK)
            return FAIL(error, PF_NO_ANSWER, "cannot test the ignorable coordinates: %s", dense_status_text(status));
        trial->blamed_place = -1;
        for (int k = 0; k < fit->shifts; k++)
            keep_turning(trial, fit, k);
    }
    return PF_OK;
}

/* At the ignorable positions of `slice`. Blames a coordinate if no G serves. */
static pf_status fit_turning(Trial *trial, const double *slice, pf_error *error)
{
    Reduced *reduced = trial->reduced;
    const Jacobian *jacobian = &reduced->jacobian;
    Arena *arena = &trial->arena;
    int n = trial->speed_count, samples = n + SPARE_SAMPLES;
    size_t rows = (size_t)samples * (size_t)jacobian->first_output_row;
    Fit fit = {0,
               n * n,
               reduced->shift_count,
               NEW(arena, double, rows *(size_t)(n * n)),
               NEW(arena, double, rows *(size_t)n),
               NEW(arena, double, rows *(size_t)n),
               NEW(arena, double, n *n *n),
               NEW(arena, int, rows)};
    TRY(arena_status(arena, error));
    for (int sample = 0; sample < samples; sample++) {
        TRY(go_near(trial, slice, false, error));
        if (reduced->shift_count != fit.shifts)
            return FAIL(error, PF_NO_ANSWER,
                        "the constraints on the ignorable coordinates change rank near this state");
        for (int row = jacobian->first_speed_row; row < jacobian->first_output_row; row++)
            if (row < jacobian->first_rate_row || !reduced->is_left_out[row - jacobian->first_rate_row])
                add_fit_row(trial, &fit, row);
    }
    return solve_fit(trial, &fit, error);
}

static pf_status find_turning(Trial *trial, int other_slices, pf_error *error)
{
    Reduced *reduced = trial->reduced;
    Turning *turning = &reduced->turning;
    int n = trial->speed_count;
    if (n > IGNORABLE_MAX_TURNING)
        return FAIL(error, PF_NO_ANSWER,
                    "no choice of independent speeds is free of the ignorable coordinates: one of them is not "
                    "ignorable, or there are more than the %d for which turning axes can be sought",
                    IGNORABLE_MAX_TURNING);
    if (turning->count != n) {
        turning->places = NEW(&reduced->arena, int, n);
        turning->entries = NEW(&reduced->arena, Sized, n * n * n);
    }
    double *slice = NEW(&trial->arena, double, reduced->size);
    TRY(arena_status(&reduced->arena, error));
    TRY(arena_status(&trial->arena, error));
    turning->count = n;
    memcpy(turning->places, trial->speeds, (size_t)n * sizeof(int));
    forget_symmetry(reduced);
    for (int k = 0; k < other_slices && trial->blamed_place < 0; k++) {
        TRY(go_near(trial, trial->home, true, error));
        array_copy(slice, reduced->state, reduced->size);
        TRY(fit_turning(trial, slice, error));
    }
    TRY(reduced_go(reduced, trial->home, error));
    if (trial->blamed_place < 0)
        TRY(fit_turning(trial, trial->home, error));
    turning->applies = trial->blamed_place < 0;
    return reduced_go(reduced, trial->home, error);
}

static pf_status refuse_blamed(const Trial *trial, pf_error *error)
{
    if (trial->blamed_place < 0)
        return PF_OK;
    const Mechanism *mechanism = &trial->reduced->workspace->model->mechanism;
    const Coordinate *coordinate = mechanism->coordinates.items;
    while (coordinate->position + coordinate_position_count(coordinate) <= trial->blamed_place)
        coordinate++;
    char row[NAME_ROOM];
    jacobian_name_row(&trial->reduced->jacobian, trial->blamed_row, row, sizeof row);
    return FAIL(error, PF_NO_ANSWER, "'%s' is not ignorable: %s depends on it", coordinate->name, row);
}

static pf_status verify(Trial *trial, bool may_turn, pf_error *error)
{
    forget_symmetry(trial->reduced);
    if (trial->speed_count == 0)
        return PF_OK;
    bool found = false;
    TRY(go_near(trial, trial->home, true, error));
    if (shifts_stand_apart(trial)) {
        TRY(find_invariant_speeds(trial, &found, error));
        if (!found && !may_turn)
            return PF_NO_ANSWER;
        if (!found)
            TRY(find_turning(trial, GENERIC_SLICES, error));
    }
    return refuse_blamed(trial, error);
}

static pf_status run_trial(Reduced *reduced, bool may_turn, pf_error *error)
{
    Trial trial;
    pf_status status = trial_begin(&trial, reduced, error);
    return trial_end(&trial, status == PF_OK ? verify(&trial, may_turn, error) : status, error);
}

pf_status ignorable_verify(Reduced *reduced, pf_error *error)
{
    return run_trial(reduced, true, error);
}

pf_status ignorable_renew(Reduced *reduced, pf_error *error)
{
    if (!reduced->turning.applies)
        return PF_OK;
    Trial trial;
    pf_status status = trial_begin(&trial, reduced, error);
    if (status == PF_OK)
        status = find_turning(&trial, 0, error);
    reduced->turning.applies = true;
    return trial_end(&trial, status == PF_OK ? refuse_blamed(&trial, error) : status, error);
}

static bool is_unread(const Reduced *reduced, const Coordinate *coordinate)
{
    const Jacobian *jacobian = &reduced->jacobian;
    for (int i = 0; i < jacobian->first_output_row; i++)
        if (!sized_is_zero(sized_row(&jacobian->matrix, i)[coordinate->position]))
            return false;
    return true;
}

/* First what no equation reads at a random state. Then a few more, one at a time: headings are declared early. */
pf_status ignorable_suggest(Reduced *reduced, bool *candidates, pf_error *error)
{
    const Mechanism *mechanism = &reduced->workspace->model->mechanism;
    const Coordinate *coordinates = mechanism->coordinates.items;
    Trial trial;
    pf_status status = trial_begin(&trial, reduced, error);
    if (status == PF_OK)
        status = go_near(&trial, trial.home, true, error);
    for (int c = 0; c < mechanism->coordinates.count; c++) {
        candidates[c] = status == PF_OK && is_unread(reduced, &coordinates[c]);
        reduced_set_ignorable(reduced, &coordinates[c], candidates[c]);
    }
    TRY(trial_end(&trial, status, error));
    for (int c = 0, tries = 0; c < mechanism->coordinates.count && tries < MOST_TURNING_SUGGESTIONS; c++) {
        if (candidates[c])
            continue;
        int others = 0;
        for (int k = 0; k < mechanism->coordinates.count; k++)
            others += candidates[k];
        reduced_set_ignorable(reduced, &coordinates[c], true);
        status = run_trial(reduced, others >= 2 && others <= MOST_TURNING_SUGGESTIONS && tries < 2, error);
        if (!is_survivable(status))
            return status;
        candidates[c] = status == PF_OK;
        reduced_set_ignorable(reduced, &coordinates[c], candidates[c]);
        tries++;
    }
    return PF_OK;
}
