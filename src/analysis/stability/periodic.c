#include "analysis/stability/periodic.h"

#include "base/number.h"
#include "expr/evaluate.h"
#include "expr/walk.h"
#include "motion/run.h"
#include "runtime/solve.h"

#include <float.h>

enum {
    MOST_SHOTS = 60,
    MOST_HALVINGS = 8,
    LEAST_FLOW_STEPS = 16,
    MOST_FLOW_STEPS = 200000,
    TRIAL_STEPS = 5000,
    WARM_UP_PERIODS = 20
};

static const double FLOW_TOLERANCE = 1e-12, RUN_TOLERANCE = 1e-13;

/* No value is asked to be more exact than if it were this share of the largest beside it. */
static const double LEAST_SCALE = 1e-3;

/* Of a variable's swing: a gap at which shooting stops, and one that it must come below. An offset counts as a swing
 * only for the sake of its rounding, some of which reaches the other variables. */
static const double CLOSED = 1e-12, CLOSED_ENOUGH = 1e-8, OFFSET_SHARE = 1e-4, SHARED_OFFSET = 1e-5;

/* Rates are taken this share of the period inside each stretch, and so on the right side of the switches that end it.
 */
static const double INSIDE = 1e-13;

static const double LONGEST_TURN = 0.4;

/* Of `reach`. The runs' error over it, and its square, are both about DIFFERENCE_ERROR. */
static const double DIFFERENCE = 3e-5;

/* The relative error of the monodromy matrix by each method. */
static const double FLOW_ERROR = 1e-10, DIFFERENCE_ERROR = 1e-7;

/* A run ends this share of the period early, so that a sampler fires at its start and not at its end too. */
static const double EARLY = 1e-11;

static const double WHOLE_MULTIPLE = 1e-9;

pf_status periodic_init(Periodic *periodic, Settler *settler, double period, pf_error *error)
{
    Reduced *reduced = &settler->reduced;
    const pf_workspace *workspace = reduced->workspace;
    const Mechanism *mechanism = &workspace->model->mechanism;
    Arena *arena = &reduced->arena;
    int n = reduced->size, count = n * (n + 1);
    *periodic = (Periodic){.settler = settler,
                           .period = period,
                           .by_differences = mechanism->events.count > 0,
                           .multipliers = NEW(arena, Root, n),
                           .monodromy = NEW(arena, double, n *n),
                           .flow = NEW(arena, double, count + STEP_LANES),
                           .allowed = NEW(arena, double, count + STEP_LANES),
                           .peaks = NEW(arena, double, count),
                           .home = NEW(arena, double, n),
                           .start = NEW(arena, double, n),
                           .lows = NEW(arena, double, n),
                           .highs = NEW(arena, double, n),
                           .settings = NEW(arena, double, workspace->engine.variable_count),
                           .follows = NEW(arena, bool, mechanism->parameters.count + mechanism->inputs.count),
                           .enabled = NEW(arena, bool, mechanism->constraints.count)};
    Carver carver = {0};
    dop853_carve(&periodic->stepper, count, 0, &carver);
    carver = (Carver){NEW(arena, double, carver.used), 0};
    TRY(arena_status(arena, error));
    dop853_carve(&periodic->stepper, count, 0, &carver);

    reduced->jacobian.compiles = true;
    Uses moving = USES(VAR_POSITION) | USES(VAR_SPEED) | USES(VAR_STATE) | USES_SOLUTION;
    for (int i = 0; i < workspace->system.switch_count; i++) {
        Uses uses = workspace->system.switches[i].is_watched
                        ? expr_uses(&workspace->graph, workspace->graph.switches.items[i])
                        : 0;
        periodic->by_differences |= (uses & moving) != 0;
        periodic->switches_in_time |= (uses & (USES(VAR_TIME) | USES(VAR_INPUT))) != 0;
    }
    for (int i = 0; periodic->switches_in_time && i < mechanism->rows.count; i++) /* a corner there is an impact */
        periodic->by_differences |=
            (expr_uses(&workspace->graph, mechanism->rows.items[i].residual) & (USES_SWITCH | USES(VAR_INPUT))) != 0;
    for (int e = 0; e < mechanism->events.count; e++)
        jacobian_note_reads(&reduced->jacobian,
                            (Expr[]){mechanism->events.items[e].trigger, mechanism->events.items[e].guard}, 2);
    for (int a = 0; a < mechanism->actions.count; a++)
        jacobian_note_reads(&reduced->jacobian, &mechanism->actions.items[a].value, 1);
    for (int i = reduced->first_state; i < n; i++)
        reduced->is_left_out[i] = !reduced->jacobian.is_read[i];
    reduced_partition(reduced);
    return graph_status(&workspace->graph, (Place){0}, error);
}

static bool assigns_setting(const Graph *graph, const Action *action)
{
    return action->kind == ACTION_ASSIGN && (expr_is_variable(graph, action->target, VAR_PARAMETER) ||
                                             expr_is_variable(graph, action->target, VAR_INPUT));
}

static const char *setting_name(const Mechanism *mechanism, Node variable)
{
    return variable.a == VAR_PARAMETER ? mechanism->parameters.items[variable.b].name
                                       : mechanism->inputs.items[variable.b / INPUT_ORDERS].name;
}

static pf_status refuse_memory(const Mechanism *mechanism, Node variable, pf_error *error)
{
    return FAIL(error, PF_NO_ANSWER,
                "events carry '%s' from one period to the next, so it has multipliers of its own; declare it as a "
                "state whose rate is 0",
                setting_name(mechanism, variable));
}

static pf_status verify_sampler(const Periodic *periodic, const Event *event, pf_error *error)
{
    pf_workspace *workspace = periodic->settler->reduced.workspace;
    const Mechanism *mechanism = &workspace->model->mechanism;
    Graph *graph = &workspace->graph;
    Evaluator evaluator = {graph, &workspace->layout, workspace->engine.variables, NULL, NULL, 0};
    double ticks = periodic->period / evaluator_value(&evaluator, event->period);
    evaluator_free(&evaluator);
    TRY(graph_status(graph, (Place){0}, error));
    if (!(fabs(ticks - round(ticks)) <= WHOLE_MULTIPLE * ticks))
        return FAIL(error, PF_NO_ANSWER, "the period %s is no multiple of the time in '%s'",
                    number_rounded(periodic->period, 9).text, event->label);
    for (int a = 0; a < mechanism->actions.count; a++) {
        const Action *assignment = &mechanism->actions.items[a];
        for (int k = 0; assigns_setting(graph, assignment) && k < event->action_count; k++) {
            const Walk *walk = graph_walk(
                graph, (Expr[]){mechanism->actions.items[event->first_action + k].value, event->guard}, 2, NULL, NULL);
            if (walk && walk_reached(walk, assignment->target))
                return refuse_memory(mechanism, graph->nodes[assignment->target], error);
        }
    }
    return graph_status(graph, (Place){0}, error);
}

pf_status periodic_verify(const Periodic *periodic, pf_error *error)
{
    const Mechanism *mechanism = &periodic->settler->reduced.workspace->model->mechanism;
    if (periodic->by_differences && periodic->settler->reduced.turning.applies)
        return FAIL(error, PF_NO_ANSWER,
                    "with events or switches, --period needs speeds that do not change with the ignorable coordinates");
    for (int e = 0; e < mechanism->events.count; e++)
        if (mechanism->events.items[e].is_periodic)
            TRY(verify_sampler(periodic, &mechanism->events.items[e], error));
    return PF_OK;
}

/* x' = f(x, t), and X' = (df/dx) X for each column X of the derivative. */
static pf_status flow_rates(Periodic *periodic, double time, const double *flow, double *rates, pf_error *error)
{
    Reduced *reduced = &periodic->settler->reduced;
    Jacobian *jacobian = &reduced->jacobian;
    int n = reduced->size;
    array_copy(reduced->state, flow, n);
    *reduced->workspace->engine.time = time;
    TRY(jacobian_evaluate(jacobian, JACOBIAN_IN_FLIGHT, error));
    reduced_turn(reduced, &jacobian->matrix);
    array_clear(rates, periodic->stepper.count);
    for (int i = 0; i < n; i++) {
        const Sized *row = sized_row(&jacobian->matrix, jacobian->first_rate_row + i);
        if (reduced->turning.applies && reduced->is_left_out[i])
            continue;
        rates[i] = row[jacobian->value_column].value;
        for (int j = 0; j < n; j++)
            for (int at = n; row[j].value != 0 && at < periodic->stepper.count; at += n)
                rates[at + i] += row[j].value * flow[at + j];
    }
    return PF_OK;
}

static double step_error(Periodic *periodic, double h)
{
    const Dop853 *stepper = &periodic->stepper;
    const Reduced *reduced = &periodic->settler->reduced;
    const double *units = periodic->settler->units;
    for (int at = 0; at < stepper->count; at += reduced->size) {
        double largest = at == 0 ? LEAST_SCALE * LEAST_SCALE : 0;
        for (int i = 0; i < reduced->size; i++) {
            periodic->allowed[at + i] = larger_of(periodic->peaks[at + i], fabs(periodic->flow[at + i]));
            largest = larger_of(largest, periodic->allowed[at + i] / units[i]);
        }
        for (int i = 0; i < reduced->size; i++)
            periodic->allowed[at + i] =
                FLOW_TOLERANCE * larger_of(periodic->allowed[at + i], LEAST_SCALE * largest * units[i]);
    }
    double fifth[STEP_LANES], third[STEP_LANES];
    dop853_error_sums(stepper, periodic->allowed, fifth, third);
    return dop853_error(h, fifth[0] + fifth[1] + fifth[2] + fifth[3], third[0] + third[1] + third[2] + third[3],
                        stepper->count);
}

typedef struct Stretch {
    double from, to;
} Stretch;

static pf_status try_step(Periodic *periodic, Stretch stretch, double time, double h, double *size, pf_error *error)
{
    Dop853 *stepper = &periodic->stepper;
    double lanes[STEP_LANES] = {h, h, h, h}, inside = periodic->switches_in_time ? INSIDE * periodic->period : 0;
    for (int stage = 0; stage < DOP853_END; stage++) {
        if (stage > 0)
            dop853_stage(stepper, stage, lanes, periodic->flow);
        double now = larger_of(smaller_of(time + dop853_node(stage) * h, stretch.to - inside), stretch.from + inside);
        TRY(flow_rates(periodic, now, stage ? periodic->flow : stepper->start, stepper->rates[stage], error));
    }
    dop853_stage(stepper, DOP853_END, lanes, periodic->flow);
    *size = step_error(periodic, h);
    return PF_OK;
}

static void note_swing(Periodic *periodic, const double *state)
{
    for (int i = 0; i < periodic->settler->reduced.size; i++) {
        periodic->lows[i] = smaller_of(periodic->lows[i], state[i]);
        periodic->highs[i] = larger_of(periodic->highs[i], state[i]);
    }
}

/* `h` is the length of step to try, and `steps` counts the tries. */
static pf_status follow_stretch(Periodic *periodic, Stretch stretch, double begin, double *h, int *steps,
                                pf_error *error)
{
    Dop853 *stepper = &periodic->stepper;
    for (double time = stretch.from; time < stretch.to; ++*steps) {
        double size = INFINITY, left = stretch.to - time, length = smaller_of(*h, left);
        pf_status status = try_step(periodic, stretch, time, length, &size, error);
        if (!is_survivable(status))
            return status;
        if (size <= 1) {
            time = length == left ? stretch.to : time + length;
            array_copy(stepper->start, periodic->flow, stepper->count);
            note_swing(periodic, periodic->flow);
            for (int i = 0; i < stepper->count; i++)
                periodic->peaks[i] = larger_of(periodic->peaks[i], fabs(periodic->flow[i]));
        }
        bool is_hopeless = *steps > TRIAL_STEPS + MOST_FLOW_STEPS * (time - begin) / periodic->period;
        if (is_hopeless || (!(size <= 1) && length <= DBL_EPSILON * periodic->period))
            return status ? status
                          : FAIL(error, PF_NO_ANSWER,
                                 "at t = %s the motion is too fast or too stiff to follow for a whole period",
                                 number_rounded(time, 9).text);
        if (length == *h || !(size <= 1))
            *h = smaller_of(length * dop853_step_factor(size < INFINITY ? size : DBL_MAX),
                            periodic->period / LEAST_FLOW_STEPS);
    }
    return PF_OK;
}

static pf_status integrate(Periodic *periodic, double begin, pf_error *error)
{
    Reduced *reduced = &periodic->settler->reduced;
    Dop853 *stepper = &periodic->stepper;
    int n = reduced->size;
    stepper->count = n * (reduced->free_count + 1);
    array_copy(stepper->start, reduced->state, n);
    for (int i = n; i < stepper->count; i++)
        stepper->start[i] = reduced_follow(reduced, i % n, reduced->free[i / n - 1]).value;
    for (int i = 0; i < stepper->count; i++)
        periodic->peaks[i] = fabs(stepper->start[i]);

    double h = periodic->period * LEAST_SCALE;
    Stretch stretch = {begin, begin};
    for (int k = 0, steps = 0; k <= periodic->stops.count; k++) {
        stretch =
            (Stretch){stretch.to, k < periodic->stops.count ? periodic->stops.items[k] : begin + periodic->period};
        TRY(follow_stretch(periodic, stretch, begin, &h, &steps, error));
        steps--;
    }
    return PF_OK;
}

/* Only what a sampler sets anew at the start may end otherwise than it began. */
static pf_status require_same_settings(const Periodic *periodic, pf_error *error)
{
    const pf_workspace *workspace = periodic->settler->reduced.workspace;
    const Mechanism *mechanism = &workspace->model->mechanism;
    for (int c = 0; c < mechanism->constraints.count; c++)
        if (workspace->engine.enabled[c] != periodic->enabled[c])
            return FAIL(error, PF_NO_ANSWER, "after one period events leave '%s' switched %s",
                        mechanism->constraints.items[c].name, periodic->enabled[c] ? "off" : "on");
    for (int e = 0; e < mechanism->events.count; e++) {
        const Event *event = &mechanism->events.items[e];
        for (int k = 0; !event->is_periodic && k < event->action_count; k++) {
            const Action *action = &mechanism->actions.items[event->first_action + k];
            Node target = workspace->graph.nodes[action->target];
            if (!assigns_setting(&workspace->graph, action))
                continue;
            int at = workspace->layout.offset[target.a] + target.b;
            if (workspace->engine.variables[at] != periodic->settings[at])
                return refuse_memory(mechanism, target, error);
        }
    }
    return PF_OK;
}

static int see_swing(void *context, pf_workspace *workspace)
{
    note_swing(context, workspace->engine.state);
    return 0;
}

/* A run shows the instant of a switch twice, once from each side. */
static int see_stop(void *context, pf_workspace *workspace)
{
    Periodic *periodic = context;
    double time = *workspace->engine.time;
    if (time == periodic->last_seen)
        (void)PUSH(&periodic->settler->reduced.arena, periodic->stops, time);
    periodic->last_seen = time;
    return 0;
}

/* One period as `simulate` would run it, after which all that events did is undone. `see` may be NULL. */
static pf_status run_period(Periodic *periodic, int (*see)(void *, pf_workspace *), double *end, pf_error *error)
{
    pf_workspace *workspace = periodic->settler->reduced.workspace;
    Engine *engine = &workspace->engine;
    int settings = workspace->system.parameter_count + workspace->system.input_count;
    array_copy(periodic->settings, engine->variables, engine->variable_count);
    flags_copy(periodic->follows, engine->follows, settings);
    flags_copy(periodic->enabled, engine->enabled, workspace->system.constraint_count);
    engine_restart(engine);
    engine->is_projected = true;

    pf_simulate_options options = pf_simulate_defaults();
    options.to = *engine->time + periodic->period * (1 - EARLY);
    options.tolerance = RUN_TOLERANCE;
    options.sample = see;
    options.context = periodic;
    Arena arena = {0};
    RunSummary summary = {0};
    pf_status status = run_motion(workspace, &options, &arena, &summary, error);
    if (status == PF_OK && summary.stopped)
        status = FAIL(error, PF_NO_ANSWER, "an event stops the motion within the period");
    if (status == PF_OK)
        status = require_same_settings(periodic, error);
    arena_free(&arena);
    array_copy(end, engine->state, engine->state_size);

    array_copy(engine->variables, periodic->settings, engine->variable_count);
    flags_copy(engine->follows, periodic->follows, settings);
    flags_copy(engine->enabled, periodic->enabled, workspace->system.constraint_count);
    engine->has_following_inputs = workspace->system.signal_passes > 0;
    engine_restart(engine);
    engine_note_parameter_change(engine);
    engine_note_enabled_change(engine);
    return status;
}

static pf_status take_differences(Periodic *periodic, pf_error *error)
{
    Reduced *reduced = &periodic->settler->reduced;
    int n = reduced->size;
    double *change = periodic->settler->change, *end = periodic->peaks;
    TRY(run_period(periodic, see_swing, periodic->flow, error));
    array_clear(periodic->flow + n, n * reduced->free_count);
    for (int k = 0; k < reduced->free_count; k++)
        for (int side = -1; side <= 1; side += 2) {
            double h = side * DIFFERENCE * reduced->reach[reduced->free[k]];
            array_clear(change, n);
            change[reduced->free[k]] = h;
            TRY(reduced_move(reduced, change, error));
            TRY(run_period(periodic, NULL, end, error));
            array_add(periodic->flow + (k + 1) * n, 1 / (2 * h), end, n);
            TRY(reduced_go(reduced, periodic->home, error));
        }
    return PF_OK;
}

/* A quaternion and its negative are one attitude. */
static void match_attitudes(Periodic *periodic)
{
    const Reduced *reduced = &periodic->settler->reduced;
    const System *system = &reduced->workspace->system;
    for (int j = 0; j < system->speed_count; j++) {
        int first = system->speeds[j].position;
        if (system->speeds[j].axis == 0 && array_dot(periodic->flow + first, periodic->home + first, 4) < 0)
            for (int k = 0; k <= reduced->free_count; k++)
                array_scale(periodic->flow + k * reduced->size + first, -1, 4);
    }
}

/* Fills `flow` and `monodromy` for the present state, which stays. `gap` is how far from it the motion ends. */
static pf_status shoot(Periodic *periodic, double *gap, pf_error *error)
{
    Reduced *reduced = &periodic->settler->reduced;
    double begin = *reduced->workspace->engine.time;
    array_copy(periodic->home, reduced->state, reduced->size);
    array_copy(periodic->lows, reduced->state, reduced->size);
    array_copy(periodic->highs, reduced->state, reduced->size);
    pf_status status = periodic->by_differences ? take_differences(periodic, error) : integrate(periodic, begin, error);
    *reduced->workspace->engine.time = begin;
    TRY(status);
    TRY(reduced_go(reduced, periodic->home, error));
    match_attitudes(periodic);
    int n = reduced->free_count;
    for (int i = 0; i < n; i++)
        for (int k = 0; k < n; k++)
            periodic->monodromy[i * n + k] = periodic->flow[(k + 1) * reduced->size + reduced->free[i]];
    *gap = reduced_distance_in(reduced, periodic->settler->units, periodic->flow, periodic->home);
    if (!isfinite(*gap))
        return FAIL(error, PF_NO_ANSWER, "the motion grows beyond all bounds within a period");
    return PF_OK;
}

/* (monodromy - 1) dz = z(0) - z(T), into `change`. A multiplier within its error of 1 belongs to a family of motions or
 * to a resonance, and no step is taken that way. */
static void aim(Periodic *periodic, double *change)
{
    Settler *settler = periodic->settler;
    Reduced *reduced = &settler->reduced;
    int n = reduced->free_count, rows = n + settler->plane_count;
    for (int i = 0; i < n; i++) {
        double unit = settler->units[reduced->free[i]];
        for (int k = 0; k < n; k++)
            settler->system[i * n + k] =
                (periodic->monodromy[i * n + k] - (i == k)) * settler->units[reduced->free[k]] / unit;
        settler->target[i] = (reduced->state[reduced->free[i]] - periodic->flow[reduced->free[i]]) / unit;
    }
    settler_write_planes(settler);
    double accuracy = periodic->by_differences ? DIFFERENCE_ERROR : FLOW_ERROR, turn = LONGEST_TURN;
    double cutoff = accuracy / smaller_of(array_norm(settler->system, rows * n), 1);
    if (!(cutoff < 1) || dense_least_norm(&reduced->work, rows, n, settler->system, 1, settler->target, cutoff,
                                          settler->step, NULL) != DENSE_OK)
        array_clear(settler->step, n);
    for (int k = 0; k < n; k++)
        settler->step[k] *= settler->units[reduced->free[k]];
    reduced_expand(reduced, settler->step, change);
    for (int i = 0; i < reduced->size; i++)
        turn = larger_of(turn, fabs(change[i]) / reduced->turns[i]);
    array_scale(change, LONGEST_TURN / turn, reduced->size);
}

/* Takes as much of the step as narrows the gap; if none does, it stays where it was. */
static pf_status improve(Periodic *periodic, int halvings, double *gap, bool *improved, pf_error *error)
{
    Settler *settler = periodic->settler;
    Reduced *reduced = &settler->reduced;
    aim(periodic, settler->best);
    array_copy(settler->last_point, reduced->state, reduced->size);
    for (int halving = 0; halving <= halvings; halving++) {
        double now = INFINITY;
        pf_status status = reduced_move(reduced, settler->best, error);
        if (status == PF_OK)
            status = shoot(periodic, &now, error);
        if (!is_survivable(status))
            return status;
        *improved = now < *gap;
        if (*improved) {
            *gap = now;
            return PF_OK;
        }
        TRY(reduced_go(reduced, settler->last_point, error));
        array_scale(settler->best, 0.5, reduced->size);
    }
    return shoot(periodic, gap, error);
}

/* The largest gap of any variable, as a share of its swing. `least`, in the units, serves where all comes to rest. */
static double worst_share(const Periodic *periodic, double least)
{
    const Reduced *reduced = &periodic->settler->reduced;
    const double *units = periodic->settler->units;
    double worst = 0,
           common = least + LEAST_SCALE * reduced_distance_in(reduced, units, periodic->highs, periodic->lows);
    common += SHARED_OFFSET * reduced_distance_in(reduced, units, periodic->home, NULL);
    for (int i = 0; i < reduced->size; i++) {
        double gap = reduced->is_left_out[i] ? 0 : fabs(periodic->flow[i] - periodic->home[i]);
        double swing = periodic->highs[i] - periodic->lows[i] + OFFSET_SHARE * fabs(periodic->home[i]);
        worst = gap > 0 ? larger_of(worst, gap / (swing + common * units[i])) : worst;
    }
    return worst;
}

static pf_status close_gap(Periodic *periodic, bool *found, pf_error *error)
{
    Settler *settler = periodic->settler;
    double gap = 0;
    TRY(shoot(periodic, &gap, error));
    double first = smaller_of(gap, reduced_distance_in(&settler->reduced, settler->units, periodic->start, NULL));
    bool improved = true;
    for (int shots = 0; improved && shots < MOST_SHOTS && worst_share(periodic, first) > CLOSED; shots++)
        TRY(improve(periodic, worst_share(periodic, first) <= CLOSED_ENOUGH ? 0 : MOST_HALVINGS, &gap, &improved,
                    error));
    *found = worst_share(periodic, first) <= CLOSED_ENOUGH;
    return PF_OK;
}

/* A run locates the switches, where the variational equations could step over them. */
static pf_status find_stops(Periodic *periodic, pf_error *error)
{
    Reduced *reduced = &periodic->settler->reduced;
    periodic->stops.count = 0;
    if (periodic->by_differences || !periodic->switches_in_time)
        return PF_OK;
    periodic->last_seen = NAN;
    TRY(run_period(periodic, see_stop, periodic->flow, error));
    TRY(arena_status(&reduced->arena, error));
    return reduced_go(reduced, periodic->start, error);
}

static pf_status judge(Periodic *periodic, Judgement *judgement, pf_error *error)
{
    Reduced *reduced = &periodic->settler->reduced;
    Spectrum *spectrum = &periodic->settler->spectrum;
    DenseEigen eigen = {spectrum->real, spectrum->imaginary, spectrum->errors, NULL, NULL};
    DenseStatus status = dense_eigen(&reduced->work, reduced->free_count, periodic->monodromy, &eigen);
    if (status != DENSE_OK)
        return FAIL(error, PF_NO_ANSWER, "cannot find the multipliers: %s", dense_status_text(status));
    double accuracy = periodic->by_differences ? DIFFERENCE_ERROR : FLOW_ERROR, widest = sqrt(accuracy), gap = DBL_MAX;
    *judgement = (Judgement){.verdict = VERDICT_STABLE, .growth = -INFINITY};
    for (int k = 0; k < reduced->free_count; k++) {
        Root multiplier = periodic->multipliers[k] = (Root){spectrum->real[k], spectrum->imaginary[k]};
        double excess = log(larger_of(hypot(multiplier.real, multiplier.imaginary), DBL_MIN));
        double blur = smaller_of(larger_of(spectrum->errors[k] / DBL_EPSILON, 1) * accuracy, widest);
        Verdict verdict = excess > blur ? VERDICT_UNSTABLE : excess < -blur ? VERDICT_STABLE : VERDICT_CRITICAL;
        judgement->verdict = verdict > judgement->verdict ? verdict : judgement->verdict;
        if (excess / periodic->period > judgement->growth) {
            judgement->growth = excess / periodic->period;
            judgement->frequency = fabs(atan2(multiplier.imaginary, multiplier.real)) / periodic->period;
        }
        for (int j = 0; j < k; j++)
            gap = smaller_of(gap,
                             hypot(multiplier.real - spectrum->real[j], multiplier.imaginary - spectrum->imaginary[j]));
    }
    periodic->blur = accuracy * exp(judgement->growth * periodic->period);
    judgement->oscillates = judgement->frequency * periodic->period > widest;

    /* Damping gives a complex pair one size throughout, so only their meeting tells of a resonance nearby. */
    judgement->margin = log(larger_of(judgement->verdict == VERDICT_CRITICAL ? 1 : fabs(judgement->growth), DBL_MIN)) +
                        (judgement->verdict == VERDICT_UNSTABLE ? 0 : log(larger_of(gap, DBL_MIN)));
    return PF_OK;
}

pf_status periodic_find(Periodic *periodic, bool *found, Judgement *judgement, pf_error *error)
{
    Reduced *reduced = &periodic->settler->reduced;
    array_copy(periodic->start, reduced->state, reduced->size);
    TRY(find_stops(periodic, error));
    TRY(close_gap(periodic, found, error));
    if (!*found && periodic->settler->plane_count == 0) {
        /* Left to itself, the motion may come near one that attracts it. */
        pf_status status = reduced_go(reduced, periodic->start, error);
        for (int k = 0; status == PF_OK && k < WARM_UP_PERIODS; k++) {
            double gap = 0;
            status = shoot(periodic, &gap, error);
            for (int i = 0; i < reduced->size; i++)
                periodic->settler->best[i] = reduced->is_left_out[i] ? 0 : periodic->flow[i] - reduced->state[i];
            status = status ? status : reduced_move(reduced, periodic->settler->best, error);
        }
        status = status ? status : close_gap(periodic, found, error);
        if (!is_survivable(status))
            return status;
    }
    return *found ? judge(periodic, judgement, error) : PF_OK;
}
