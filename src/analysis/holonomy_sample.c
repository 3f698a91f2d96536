/* The start is often special (all angles zero), and ranks there are too low. So they are judged at random points. */
#include "analysis/holonomy_study.h"

#include <float.h>

/* A move, for a coordinate in which the rows change at a relative rate of 1, as they do in an angle. */
static const double MOVE = 0.3;

/* A move that changes the rows by far more than that, or far less, is in the wrong units. */
static const double TOO_FAR = 100;
static const double TOO_NEAR = 1e-3;

/* Far above NOISE, and still small enough to be a derivative. */
static const double ROUGH_NOISE = 1e-7;

/* A point whose residuals are this share of their terms is on the surface, as far as NOISE can tell. */
static const double ON_SURFACE = 16 * DBL_EPSILON;

/* Tries grow shorter, to a billionth. A model that is not finite near its start gets longer ones. */
enum { TRIES = 60, LONG_TRIES = 20 };

pf_status sample_init(Sample *sample, Study *study, pf_error *error)
{
    int entries = (study->forms.count + 3) * (study->speeds + 1);
    *sample = (Sample){NEW(study->arena, Noisy, study->places), NEW(study->arena, Noisy, entries),
                       NEW(study->arena, Noisy, entries), NEW(study->arena, double, study->speeds + 1), false};
    return arena_status(study->arena, error);
}

static double move_of(const Study *study, int place)
{
    return study->moves[place] > 0 ? study->moves[place] : MOVE;
}

static double start_of(const Study *study, int place)
{
    const Layout *layout = &study->layout;
    return study->start[place + 1 < study->places ? layout->offset[VAR_POSITION] + place : layout->offset[VAR_TIME]];
}

static void evaluate_rows(Study *study, const Noisy *place, double extra_noise, Noisy *rows)
{
    SeriesTape *tape = &study->row_tape;
    for (int i = 0; i < study->places; i++)
        *series_input(tape, i) = noisy_shifted(place[i], extra_noise * move_of(study, i), &study->draws);
    series_run(tape, SERIES_BASE, 0, 1);
    int m = study->forms.count;
    for (int i = 0, output = 0; i < m + 3; i++) {
        SparseRow row = i < m ? study->forms.items[i].entries : study->center_rates[i - m];
        for (int k = 0; k < row.count; k++)
            rows[i * (study->speeds + 1) + row.columns[k]] = *series_output(tape, output++);
    }
}

/* A value near zero is as uncertain as any other that the move might have given. */
static bool settle(Study *study, Sample *sample)
{
    for (int i = 0; i < study->places; i++)
        sample->place[i] = noisy_shifted(sample->place[i],
                                         NOISE * fmax(fabs(sample->place[i].at[0]), move_of(study, i)), &study->draws);
    evaluate_rows(study, sample->place, 0, sample->rows);
    for (int k = 0; k < study->forms.count * (study->speeds + 1); k++)
        if (!noisy_is_finite(sample->rows[k]))
            return false;
    return true;
}

bool sample_at_start(Study *study, Sample *sample)
{
    for (int i = 0; i < study->places; i++)
        sample->place[i] = noisy_exact(start_of(study, i));
    return settle(study, sample);
}

static bool return_to_surface(Study *study)
{
    for (Block *block = study->surface.blocks; block < study->surface.blocks + study->surface.block_count; block++) {
        study->search.block = NULL;
        if (!search_restore(&study->search, block))
            return false;
        for (int i = 0; i < block->pattern.rows; i++)
            if (!(fabs(block->residuals[i]) <= ON_SURFACE * block->sizes[i]))
                return false;
    }
    return true;
}

bool sample_at_random(Study *study, Sample *sample)
{
    double *positions = study->site.slots;
    double *time = study->site.variables + study->layout.offset[VAR_TIME];
    int last = study->places - 1;
    for (int k = 0; k < TRIES + LONG_TRIES; k++) {
        double share = k < TRIES ? exp2(-k / 2.0) : exp2(k - TRIES);
        for (int i = 0; i < last; i++)
            positions[i] = start_of(study, i) + share * move_of(study, i) * draw_sizeable(&study->draws);

        /* Forwards only: tables begin at the start. */
        *time = start_of(study, last) + share * move_of(study, last) * fabs(draw_sizeable(&study->draws));
        if (!return_to_surface(study))
            continue;
        for (int i = 0; i < study->places; i++)
            sample->place[i] = noisy_exact(i < last ? positions[i] : *time);
        if (settle(study, sample))
            return true;
    }
    return false;
}

/* The geometric mean of |a' / a| over the entries that change with one place; 0 if none does. The row tape must hold
 * the sample's values. */
static double sensitivity_to(Study *study, int place)
{
    SeriesTape *tape = &study->row_tape;
    series_input(tape, place)[1] = noisy_exact(1);
    series_run(tape, SERIES_BASE, 1, 2);
    series_input(tape, place)[1] = noisy_exact(0);
    double sum = 0;
    int count = 0;
    for (int i = 0, output = 0; i < study->forms.count; i++)
        for (int k = 0; k < study->forms.items[i].entries.count; k++) {
            const Noisy *entry = series_output(tape, output++);
            if (noisy_is_nonzero(entry[1]) && noisy_is_nonzero(entry[0])) {
                sum += log(fabs(entry[1].at[0] / entry[0].at[0]));
                count++;
            }
        }
    return count && isfinite(sum) ? exp(sum / count) : 0;
}

/* A longer move could cross a switch, and meet another model. */
static double survey_place(Study *study, int place)
{
    double sensitivity = sensitivity_to(study, place);
    double change = sensitivity * move_of(study, place);
    if (change > TOO_FAR || (change > 0 && change < TOO_NEAR && study->is_smooth))
        study->moves[place] = MOVE / sensitivity;
    return sensitivity;
}

void sample_survey(Study *study, Sample *sample)
{
    evaluate_rows(study, sample->place, ROUGH_NOISE, sample->rough_rows);
    evaluate_rows(study, sample->place, 0, sample->rows);
    for (int i = 0; i < study->mechanism->coordinates.count; i++) {
        const Coordinate *coordinate = &study->mechanism->coordinates.items[i];
        for (int k = 0; k < coordinate_speed_count(coordinate); k++)
            sample->sensitivities[coordinate->speed + k] =
                coordinate->is_attitude ? 1 : survey_place(study, coordinate->position);
    }
    sample->sensitivities[study->speeds] = survey_place(study, study->places - 1);
    sample->reads_time = sample->sensitivities[study->speeds] > 0;
    for (int i = 0; i < study->forms.count; i++)
        sample->reads_time |= noisy_is_nonzero(sample_row(study, sample->rows, i)[study->speeds]);
}
