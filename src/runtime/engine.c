#include "runtime/engine.h"

#include "runtime/arrays.h"

static void carve_variables(Engine *engine, const System *system, Carver *carver)
{
    size_t before = carver->used;
    engine->state_size = system->position_count + system->speed_count + system->state_count;
    engine->solution_size = 5 * system->speed_count + system->state_count + system->row_count;
    engine->variables = engine->parameters = CARVE(carver, double, system->parameter_count);
    engine->time = CARVE(carver, double, 1);
    engine->state = CARVE(carver, double, system->position_count);
    engine->speeds = CARVE(carver, double, system->speed_count + system->state_count);
    engine->inputs = CARVE(carver, double, system->input_count *SYSTEM_INPUT_ORDERS);
    engine->acceleration = CARVE(carver, double, system->speed_count);
    engine->state_rate = CARVE(carver, double, system->state_count);
    engine->reaction = CARVE(carver, double, system->speed_count);
    engine->multiplier = CARVE(carver, double, system->row_count);
    engine->control = CARVE(carver, double, system->speed_count);
    engine->demand = CARVE(carver, double, system->speed_count);
    engine->nonideal = CARVE(carver, double, system->speed_count);
    engine->auxiliary = CARVE(carver, double, system->auxiliary_count);
    engine->modes = CARVE(carver, double, system->switch_count);
    engine->variable_count = (int)(carver->used - before);
}

void engine_carve(Engine *engine, const System *system, Carver *carver)
{
    enum { CHECKS = 2 };
    int watchers = engine->watcher_count = system->switch_count + system->event_count;
    int event_values = EVENT_RESULTS * system->event_count + system->action_count;
    engine->system = system;
    engine->stamp = 1;
    engine->is_disturbed = true;
    carve_variables(engine, system, carver);
    int size = engine->state_size;

    engine->enabled = CARVE(carver, bool, system->constraint_count);
    engine->follows = CARVE(carver, bool, system->parameter_count + system->input_count);
    engine->rates = engine->own_rates = CARVE(carver, double, size + CHECKS);
    engine->visit_rates = CARVE(carver, double, size + CHECKS);
    engine->outputs = CARVE(carver, double, system->output_count);
    engine->results = CARVE(carver, double, engine->variable_count + system->row_count + CHECKS);
    engine->friction_history = CARVE(carver, double, 2 * system->speed_count);
    engine->kept = CARVE(carver, bool, system->row_count);
    engine->blamed_rows = CARVE(carver, bool, system->row_count + system->track_row_count);
    engine->blamed_speeds = CARVE(carver, bool, system->speed_count);

    engine->peaks = CARVE(carver, double, size);
    engine->mass_roots = CARVE(carver, double, size);
    engine->typical = CARVE(carver, double, size);
    engine->allowed = CARVE(carver, double, size);
    engine->start_kept = CARVE(carver, bool, system->row_count);
    engine->crossed_modes = CARVE(carver, double, system->switch_count);
    engine->end_state = CARVE(carver, double, size);
    engine->saved_state = CARVE(carver, double, size);
    engine->saved_modes = CARVE(carver, double, system->switch_count);
    dop853_carve(&engine->stepper, size, CHECKS, carver);

    engine->watchers = CARVE(carver, Watcher, watchers);
    engine->timers = CARVE(carver, Timer, system->event_count);
    engine->watch_samples = CARVE(carver, double, WATCH_SAMPLES *watchers);
    engine->event_values = CARVE(carver, double, event_values);
    engine->event_values_before = CARVE(carver, double, event_values);
    engine->bounce_factors = CARVE(carver, double, system->constraint_count);
    engine->is_held = CARVE(carver, bool, 2 * system->speed_count);
    engine->corner_scratch =
        CARVE(carver, double, system->corner_value_count ? 4 * (corner_room(system) + system->speed_count) : 0);
    engine->feature_marks = CARVE(carver, double, 3 * system->feature_count);
    engine->feature_samples = CARVE(carver, double, (size_t)(MOST_FEATURE_PARTS + 3) * (size_t)system->feature_count);
}

/* Each pass settles at least one more link of a chain of definitions. */
static void update_parameters(Engine *engine)
{
    int count = engine->system->parameter_count;
    bool changed = engine->kernels[KERNEL_PARAMETERS].body != NULL;
    for (int pass = 0; changed && pass <= count; pass++) {
        engine_run(engine, KERNEL_PARAMETERS, engine->results);
        changed = false;
        for (int i = 0; i < count; i++) {
            double value = engine->results[i];
            if (engine->follows[i] && !same_value(engine->parameters[i], value)) {
                engine->parameters[i] = value;
                changed = true;
            }
        }
        engine->stamp += changed;
    }
}

static void update_inputs(Engine *engine)
{
    const System *system = engine->system;
    for (int pass = 0; pass < system->signal_passes; pass++) {
        engine_run(engine, KERNEL_SIGNALS, engine->results);
        for (int i = 0; i < system->input_count; i++)
            if (engine->follows[system->parameter_count + i])
                array_copy(engine->inputs + i * SYSTEM_INPUT_ORDERS, engine->results + i * SYSTEM_INPUT_ORDERS,
                           SYSTEM_INPUT_ORDERS);
    }
}

void engine_update_settings(Engine *engine)
{
    if (!(engine->knows & KNOWS_PARAMETERS))
        update_parameters(engine);
    if (!(engine->knows & KNOWS_INPUTS) && engine->has_following_inputs)
        update_inputs(engine);
    engine->knows |= KNOWS_PARAMETERS | KNOWS_INPUTS;
}

void engine_restart(Engine *engine)
{
    engine_note_change(engine);
    engine->step_length = 0;
    engine->has_begun = engine->needs_impact = engine->is_at_crossing = engine->is_stopped = engine->is_near_pose =
        false;
    engine->history = (StepHistory){0};
    engine->counters = (Counters){0};
    engine->drift = engine->snap = 0;
    engine->leaping_switch = 0;
    array_clear(engine->peaks, engine->state_size);
    memset(engine->watchers, 0, (size_t)engine->watcher_count * sizeof *engine->watchers);
}

Fault engine_fail(Engine *engine, Fault fault, int index)
{
    engine->fault = fault;
    engine->fault_time = *engine->time;
    engine->blamed_index = index;
    flags_clear(engine->blamed_rows, engine->system->row_count + engine->system->track_row_count);
    flags_clear(engine->blamed_speeds, engine->system->speed_count);
    return fault;
}

void engine_normalise_attitudes(Engine *engine)
{
    for (int i = 0; engine->system->has_attitude && i < engine->system->speed_count; i++) {
        double *quaternion = engine->state + engine->system->speeds[i].position;
        if (engine->system->speeds[i].axis == 0)
            array_scale(quaternion, 1 / array_norm(quaternion, 4), 4);
    }
}

void quaternion_rate(const double q[4], const double w[3], double rate[4])
{
    rate[0] = -0.5 * (q[1] * w[0] + q[2] * w[1] + q[3] * w[2]);
    rate[1] = 0.5 * (q[0] * w[0] + q[2] * w[2] - q[3] * w[1]);
    rate[2] = 0.5 * (q[0] * w[1] + q[3] * w[0] - q[1] * w[2]);
    rate[3] = 0.5 * (q[0] * w[2] + q[1] * w[1] - q[2] * w[0]);
}

void engine_position_rates(const Engine *engine, const double *speeds, double *rates)
{
    for (int i = 0; i < engine->system->speed_count; i++) {
        SystemSpeed speed = engine->system->speeds[i];
        if (speed.axis < 0)
            rates[speed.position] = speeds[i];
        else if (speed.axis == 0)
            quaternion_rate(engine->state + speed.position, speeds + i, rates + speed.position);
    }
}
