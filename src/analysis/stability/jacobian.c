#include "analysis/stability/jacobian.h"

#include "expr/evaluate.h"
#include "expr/rewrite.h"
#include "expr/walk.h"
#include "motion/explain.h"
#include "motion/settings.h"
#include "runtime/solve.h"

#include <stdio.h>

enum { CHECKS = 2 };

/* Other pivots are sought when a solve's condition passes the first bound and has grown by the second. Beyond the
 * third, too few digits would be left to tell a zero root. */
static const double EASY_CONDITION = 1e4, TOLERATED_DECLINE = 100, WORST_CONDITION = 1e9;

/* A sine's argument may hold an angle times a number in this range. */
static const double LEAST_MULTIPLE = 0.25, LARGEST_MULTIPLE = 8;

static const Mechanism *mechanism_of(const Jacobian *jacobian)
{
    return &jacobian->workspace->model->mechanism;
}

static void list_constraints(Jacobian *jacobian)
{
    pf_workspace *workspace = jacobian->workspace;
    const Mechanism *mechanism = mechanism_of(jacobian);
    Graph *graph = &workspace->graph;
    LIST(int) owners = {0};
    for (int c = 0; c < mechanism->coordinates.count; c++) {
        Expr excess = expr_constant(graph, -1);
        for (int k = 0; mechanism->coordinates.items[c].is_attitude && k < 4; k++) {
            int place = mechanism->coordinates.items[c].position + k;
            Expr part = expr_variable(graph, VAR_POSITION, place);
            excess = expr_add_product(graph, excess, part, part);
            jacobian->is_angle[place] = true;
        }
        if (mechanism->coordinates.items[c].is_attitude && PUSH(jacobian->arena, owners, -1))
            exprs_append(jacobian->arena, &jacobian->constraints, &excess, 1);
    }
    for (Level level = LEVEL_POSITION; level <= LEVEL_SPEED; level++) {
        jacobian->first_speed_row = owners.count;
        for (int i = 0; i < mechanism->rows.count; i++) {
            const RowEquation *row = &workspace->model->equations.rows[i];
            Expr residual = level == LEVEL_POSITION ? row->position : row->speed;
            if (residual != EXPR_ZERO && engine_row_enabled(&workspace->engine, i) &&
                PUSH(jacobian->arena, owners, mechanism->rows.items[i].constraint))
                exprs_append(jacobian->arena, &jacobian->constraints, &residual, 1);
        }
    }
    jacobian->constraint_of_row = owners.items;
    jacobian->first_rate_row = owners.count;
}

static bool is_modest_constant(const Graph *graph, Expr e)
{
    return expr_is_constant(graph, e) && fabs(graph->nodes[e].value) >= LEAST_MULTIPLE &&
           fabs(graph->nodes[e].value) <= LARGEST_MULTIPLE;
}

/* Users come after their operands, so one backward pass reaches every term of every sine's argument. */
static void find_angles(Jacobian *jacobian, Arena *scratch)
{
    const Graph *graph = &jacobian->workspace->graph;
    bool *in_angle = NEW(scratch, bool, graph->count);
    for (Expr e = graph->count - 1; in_angle && e >= 0; e--) {
        Node node = graph->nodes[e];
        bool is_multiple =
            (node.op == OP_MUL || node.op == OP_DIV) &&
            (is_modest_constant(graph, node.b) || (node.op == OP_MUL && is_modest_constant(graph, node.a)));
        if (node.op == OP_SIN || node.op == OP_COS || node.op == OP_TAN || (in_angle[e] && node.op == OP_NEG))
            in_angle[node.a] = true;
        else if (in_angle[e] && (node.op == OP_ADD || node.op == OP_SUB || is_multiple))
            in_angle[node.a] = in_angle[node.b] = true;
        else if (in_angle[e] && expr_is_variable(graph, e, VAR_POSITION))
            jacobian->is_angle[node.b] = true;
    }
    for (int i = 0; i < jacobian->workspace->system.position_count; i++)
        jacobian->least_position[i] = jacobian->is_angle[i];
}

void jacobian_note_reads(Jacobian *jacobian, const Expr *exprs, int count)
{
    Graph *graph = &jacobian->workspace->graph;
    const int *offset = jacobian->layout.offset;
    const Walk *walk = graph_walk(graph, exprs, count, NULL, NULL);
    for (int i = 0; walk && i < walk->count; i++) {
        Node node = graph->nodes[walk->order[i]];
        if (node.op != OP_VARIABLE)
            continue;
        if (node.a >= VAR_POSITION && node.a <= VAR_STATE)
            jacobian->is_read[offset[node.a] - offset[VAR_POSITION] + node.b] = true;
        jacobian->reads_time |= node.a == VAR_TIME || node.a == VAR_INPUT;
    }
}

/* An output's own switches are never frozen, so the solution is frozen before it is put in. */
static void write_outputs(const Jacobian *jacobian, const Unrolled *solve, Expr *outputs)
{
    const System *system = &jacobian->workspace->system;
    Graph *graph = &jacobian->workspace->graph;
    int count = jacobian->first_friction_row - jacobian->first_output_row;
    const struct {
        VariableKind kind;
        Expr *values;
    } parts[] = {{VAR_ACCELERATION, solve->acceleration},
                 {VAR_REACTION, solve->reaction},
                 {VAR_MULTIPLIER, solve->multiplier},
                 {VAR_CONTROL, solve->control},
                 {VAR_DEMAND, solve->demand}};
    for (int i = 0; i < count; i++)
        outputs[i] = mechanism_of(jacobian)->outputs.items[i].value;
    for (size_t k = 0; count > 0 && k < sizeof parts / sizeof *parts; k++) {
        expr_freeze(graph, parts[k].values, parts[k].kind == VAR_MULTIPLIER ? system->row_count : system->speed_count);
        expr_substitute(graph, outputs, count, parts[k].kind, parts[k].values);
    }
}

static void write_rows(Jacobian *jacobian, const Unrolled *solve, Expr *rows)
{
    pf_workspace *workspace = jacobian->workspace;
    const System *system = &workspace->system;
    Graph *graph = &workspace->graph;
    int count = jacobian->matrix.rows, at = 0;
    for (int i = 0; i < jacobian->first_rate_row; i++)
        rows[at++] = jacobian->constraints.items[i];
    for (int i = 0; i < system->position_count; i++)
        rows[at++] = workspace->model->equations.position_rates[i];
    for (int i = 0; i < system->speed_count; i++)
        rows[at++] = solve->acceleration[i];
    for (int i = 0; i < system->state_count; i++)
        rows[at++] = solve->state_rate[i];
    for (int i = 0; i < count - jacobian->first_friction_row; i++)
        rows[jacobian->first_friction_row + i] =
            expr_sub(graph, solve->nonideal ? solve->nonideal[i] : EXPR_ZERO, expr_variable(graph, VAR_NONIDEAL, i));
    rows[count] = solve->checks.condition;
    rows[count + 1] = solve->checks.mismatch;
    jacobian_note_reads(jacobian, rows, count);
    expr_freeze(graph, rows, count + CHECKS);
    write_outputs(jacobian, solve, rows + jacobian->first_output_row);
    jacobian_note_reads(jacobian, rows + jacobian->first_output_row,
                        jacobian->first_friction_row - jacobian->first_output_row);
}

static void number_columns(Jacobian *jacobian)
{
    const int *offset = jacobian->layout.offset;
    int column = 0;
    for (int i = 0; i < jacobian->layout.total; i++)
        jacobian->column_of[i] = -1;
    for (int i = offset[VAR_POSITION]; column < jacobian->size; i++)
        jacobian->column_of[i] = column++;
    for (int i = offset[VAR_INPUT]; column < jacobian->first_friction_column; i += INPUT_ORDERS)
        jacobian->column_of[i] = column++;
    for (int i = offset[VAR_NONIDEAL]; column < jacobian->value_column; i++)
        jacobian->column_of[i] = column++;
}

/* Column j moves at auxiliary variable j. */
static void write_slopes(const Jacobian *jacobian, const Expr *rows, int count, Arena *scratch, Expr *slopes)
{
    static const VariableKind kinds[] = {VAR_POSITION, VAR_SPEED, VAR_STATE, VAR_INPUT, VAR_NONIDEAL};
    Graph *graph = &jacobian->workspace->graph;
    Expr *part = NEW(scratch, Expr, count);
    for (size_t k = 0; k < sizeof kinds / sizeof *kinds; k++) {
        int variables = jacobian->layout.count[kinds[k]];
        const int *columns = jacobian->column_of + jacobian->layout.offset[kinds[k]];
        Expr *direction = NEW(scratch, Expr, variables);
        if (scratch->failed || variables == 0 || columns[0] < 0)
            continue;
        for (int i = 0; i < variables; i++)
            direction[i] = columns[i] < 0 ? EXPR_ZERO : expr_variable(graph, VAR_AUXILIARY, columns[i]);
        expr_directional(graph, rows, count, kinds[k], direction, part);
        for (int i = 0; i < count; i++)
            slopes[i] = expr_add(graph, slopes[i], part[i]);
    }
}

/* The kernel's results: values, slopes, the sizes of both if asked for, and the checks that follow `rows`. */
static pf_status compile(Jacobian *jacobian, const Expr *rows, int count, int checks, bool with_sizes,
                         SlopeKernel *kernel, pf_error *error)
{
    pf_workspace *workspace = jacobian->workspace;
    Arena scratch = {0};
    int blocks = with_sizes ? 4 : 2;
    Expr *results = NEW(&scratch, Expr, blocks * count + checks + 1);
    if (results) {
        memcpy(results, rows, (size_t)count * sizeof *rows);
        memcpy(results + blocks * count, rows + count, (size_t)checks * sizeof *rows);
        write_slopes(jacobian, rows, count, &scratch, results + count);
    }
    if (results && with_sizes) {
        expr_sizes(&workspace->graph, results, count, NULL, results + 2 * count);
        expr_sizes(&workspace->graph, results + count, count, jacobian->least_position, results + 3 * count);
    }
    KernelSpec spec = {&workspace->graph,           &jacobian->layout,  results,
                       blocks * count + checks + 1, workspace->backend, KERNEL_LANES};
    pf_status status = scratch.failed ? FAIL_NO_MEMORY(error) : kernel_compile(&spec, &kernel->kernel, error);
    if (status == PF_OK)
        kernel->call = kernel_call(kernel->kernel);
    arena_free(&scratch);
    return status;
}

static Sized sized_result(const double *results, int index, int size_offset, int lane)
{
    double value = results[index * KERNEL_LANES + lane];
    double size = size_offset ? results[(index + size_offset) * KERNEL_LANES + lane] : 0;
    return (Sized){value, size > fabs(value) && size < INFINITY ? size : fabs(value)};
}

/* Fills the first `count` rows, and gives the results that follow theirs. */
static const double *run(Jacobian *jacobian, SlopeKernel *kernel, int count, bool with_sizes)
{
    const Engine *engine = &jacobian->workspace->engine;
    double *seeds = jacobian->variables + jacobian->layout.offset[VAR_AUXILIARY] * KERNEL_LANES;
    for (int i = 0; i < engine->variable_count; i++)
        for (int lane = 0; lane < KERNEL_LANES; lane++)
            jacobian->variables[i * KERNEL_LANES + lane] = engine->variables[i];
    int size_offset = with_sizes ? 2 * count : 0;
    for (int first = 0; first < jacobian->value_column; first += KERNEL_LANES) {
        int lanes = jacobian->value_column - first < KERNEL_LANES ? jacobian->value_column - first : KERNEL_LANES;
        for (int lane = 0; lane < lanes; lane++)
            seeds[(first + lane) * KERNEL_LANES + lane] = 1;
        kernel_run(&kernel->call, engine->stamp, jacobian->variables, jacobian->results);
        array_clear(seeds + first * KERNEL_LANES, lanes * KERNEL_LANES);
        for (int i = 0; i < count; i++)
            for (int lane = 0; lane < lanes; lane++)
                sized_row(&jacobian->matrix, i)[first + lane] =
                    sized_result(jacobian->results, count + i, size_offset, lane);
    }
    for (int i = 0; i < count; i++)
        sized_row(&jacobian->matrix, i)[jacobian->value_column] = sized_result(jacobian->results, i, size_offset, 0);
    return jacobian->results + (2 * count + size_offset) * KERNEL_LANES;
}

/* Fills the first `count` rows, and with `checks` gives the condition and the mismatch too. */
static pf_status evaluate(Jacobian *jacobian, const Expr *rows, int count, bool with_sizes, SlopeKernel *kernel,
                          double *checks, pf_error *error)
{
    pf_workspace *workspace = jacobian->workspace;
    int check_count = checks ? CHECKS : 0;
    if (jacobian->compiles) {
        if (!kernel->kernel)
            TRY(compile(jacobian, rows, count, check_count, with_sizes, kernel, error));
        const double *results = run(jacobian, kernel, count, with_sizes);
        for (int k = 0; k < check_count; k++)
            checks[k] = results[k * KERNEL_LANES];
        return PF_OK;
    }
    SlopeWalkSpec spec = {
        &workspace->graph,      &workspace->layout,      rows, count, check_count, jacobian->column_of,
        jacobian->value_column, jacobian->least_position};
    if (!kernel->walk)
        TRY(slope_walk_new(&spec, &kernel->walk, error));
    slope_walk_run(kernel->walk, workspace->engine.variables, &jacobian->matrix, checks);
    return PF_OK;
}

/* The condition of a solve at this state, or infinity where the rows that it dropped do not hold. */
static pf_status run_solve(Jacobian *jacobian, int index, JacobianPart part, double *condition, pf_error *error)
{
    SlopeSolve *solve = &jacobian->solves[index];
    bool with_sizes = part == JACOBIAN_ALL;
    SlopeKernel *kernel = with_sizes || !jacobian->compiles ? &solve->sized : &solve->plain;
    double checks[CHECKS] = {0};
    TRY(evaluate(jacobian, solve->rows, jacobian->matrix.rows, with_sizes, kernel, checks, error));
    *condition = !with_sizes || checks[1] <= PLAN_WORST_MISMATCH ? checks[0] : INFINITY;
    jacobian->current = index;
    return PF_OK;
}

static void free_kernel(SlopeKernel *kernel)
{
    kernel_free(kernel->kernel);
    slope_walk_free(kernel->walk);
    *kernel = (SlopeKernel){0};
}

static void free_solve(SlopeSolve *solve)
{
    free_kernel(&solve->sized);
    free_kernel(&solve->plain);
    *solve = (SlopeSolve){.rows = solve->rows};
}

static pf_status keep_solve(Jacobian *jacobian, const Unrolled *unrolled, Arena *scratch, pf_error *error)
{
    size_t count = (size_t)jacobian->matrix.rows + CHECKS;
    Expr *rows = NEW(scratch, Expr, count);
    TRY(arena_status(scratch, error));
    write_rows(jacobian, unrolled, rows);
    TRY(graph_status(&jacobian->workspace->graph, (Place){0}, error));
    for (jacobian->current = 0; jacobian->current < jacobian->solve_count; jacobian->current++)
        if (memcmp(jacobian->solves[jacobian->current].rows, rows, count * sizeof *rows) == 0)
            return PF_OK;
    jacobian->solve_count += jacobian->solve_count < JACOBIAN_MOST_SOLVES;
    jacobian->current = jacobian->solve_count - 1;
    SlopeSolve *solve = &jacobian->solves[jacobian->current];
    free_solve(solve);
    if (!solve->rows && !(solve->rows = NEW(jacobian->arena, Expr, count))) {
        jacobian->solve_count--;
        return FAIL_NO_MEMORY(error);
    }
    memcpy(solve->rows, rows, count * sizeof *rows);
    return PF_OK;
}

/* Makes `current` the solve with the pivots that suit the present state. */
static pf_status add_solve(Jacobian *jacobian, pf_error *error)
{
    pf_workspace *workspace = jacobian->workspace;
    Arena scratch = {0};
    Unrolled unrolled = {0};
    UnrolledRequest request = {&workspace->model->equations, &workspace->graph,           &scratch,
                               &workspace->layout,           workspace->engine.variables, workspace->engine.enabled};
    pf_status status = unrolled_solve(&request, &unrolled, error);
    if (workspace->graph.failure == GRAPH_TOO_LARGE) {
        workspace->graph.failure = GRAPH_SOUND;
        status = FAIL(error, PF_BAD_INPUT,
                      "the model is too large to linearise: at most %d speeds or constraint rows may all be coupled",
                      UNROLLED_MAX_BLOCK);
    }
    if (status == PF_OK && jacobian->solve_count == 0)
        find_angles(jacobian, &scratch);
    if (status == PF_OK)
        status = keep_solve(jacobian, &unrolled, &scratch, error);
    arena_free(&scratch);
    return status;
}

static pf_status explain_no_solve(Jacobian *jacobian, pf_error *error)
{
    pf_workspace *workspace = jacobian->workspace;
    Fault fault = engine_need_rates(&workspace->engine);
    if (fault && fault != FAULT_NEEDS_GENERAL)
        return explain_fault(workspace, error);
    return FAIL(error, PF_NO_ANSWER,
                "the state is too near a singular pose to linearise: the mass matrix or the constraints lose rank");
}

static pf_status run_best_solve(Jacobian *jacobian, JacobianPart part, pf_error *error)
{
    double condition = 0;
    for (int k = 0, first = jacobian->current; k < jacobian->solve_count; k++) {
        int index = (first + k) % jacobian->solve_count;
        TRY(run_solve(jacobian, index, part, &condition, error));
        SlopeSolve *solve = &jacobian->solves[index];
        if (condition <= larger_of(solve->comfortable_condition, EASY_CONDITION))
            return PF_OK;
    }
    TRY(add_solve(jacobian, error));
    TRY(run_solve(jacobian, jacobian->current, part, &condition, error));
    if (!(condition <= WORST_CONDITION))
        return explain_no_solve(jacobian, error);
    SlopeSolve *solve = &jacobian->solves[jacobian->current];
    if (solve->comfortable_condition == 0)
        solve->comfortable_condition = smaller_of(TOLERATED_DECLINE * condition, WORST_CONDITION);
    return PF_OK;
}

void jacobian_name_row(const Jacobian *jacobian, int row, char *text, size_t room)
{
    const Mechanism *mechanism = mechanism_of(jacobian);
    int place = row - jacobian->first_rate_row, speed = place - mechanism->position_count;
    if (row >= jacobian->first_friction_row)
        snprintf(text, room, "the non-ideal force");
    else if (row >= jacobian->first_output_row)
        snprintf(text, room, "the output '%s'", mechanism->outputs.items[row - jacobian->first_output_row].name);
    else if (speed >= 0 && speed < mechanism->speed_count)
        snprintf(text, room, "the acceleration of '%s'", mechanism_speed_label(mechanism, speed));
    else if (place >= 0)
        snprintf(text, room, "the rate of '%s'", state_name(mechanism, place));
    else if (jacobian->constraint_of_row[row] < 0)
        snprintf(text, room, "a quaternion's length");
    else
        snprintf(text, room, "the constraint '%s'",
                 mechanism->constraints.items[jacobian->constraint_of_row[row]].name);
}

static pf_status require_finite(Jacobian *jacobian, int count, pf_error *error)
{
    for (int i = 0; i < count; i++) {
        const Sized *row = sized_row(&jacobian->matrix, i);
        double sum = 0;
        for (int j = 0; j <= jacobian->value_column; j++)
            sum += row[j].size;
        if (isfinite(sum))
            continue;
        char name[256];
        jacobian_name_row(jacobian, i, name, sizeof name);
        return FAIL(error, PF_NO_ANSWER, "%s %s at this state", name,
                    isfinite(row[jacobian->value_column].value) ? "has no finite derivative" : "is not finite");
    }
    return PF_OK;
}

/* C = friction(x, C) holds along every direction, which gives dC and takes it out of the other rows. */
static pf_status eliminate_friction(Jacobian *jacobian, pf_error *error)
{
    for (int i = jacobian->first_friction_row; i < jacobian->matrix.rows; i++) {
        const Sized *row = sized_row(&jacobian->matrix, i);
        int best = jacobian->first_friction_column;
        for (int j = best + 1; j < jacobian->value_column; j++)
            best = fabs(row[j].value) > fabs(row[best].value) ? j : best;
        if (sized_is_zero(row[best]))
            return FAIL(error, PF_NO_ANSWER, "the control and the non-ideal force do not fix each other at this state");
        sized_pivot(&jacobian->matrix, i, best);
    }
    return PF_OK;
}

static pf_status update_engine(Jacobian *jacobian, JacobianPart part, pf_error *error)
{
    pf_workspace *workspace = jacobian->workspace;
    Engine *engine = &workspace->engine;
    engine_note_change(engine);
    if (part == JACOBIAN_CONSTRAINTS && workspace->system.has_modes)
        TRY(explain(workspace, engine_settle_state_modes(engine, NULL), error));
    else if (part != JACOBIAN_CONSTRAINTS)
        TRY(explain(workspace,
                    jacobian->first_friction_row < jacobian->matrix.rows ? engine_need_solution(engine)
                                                                         : engine_need_modes(engine),
                    error));
    engine_update_settings(engine);
    return PF_OK;
}

pf_status jacobian_evaluate(Jacobian *jacobian, JacobianPart part, pf_error *error)
{
    TRY(update_engine(jacobian, part, error));
    if (part != JACOBIAN_CONSTRAINTS) {
        TRY(run_best_solve(jacobian, part, error));
        TRY(require_finite(jacobian, jacobian->matrix.rows, error));
        return eliminate_friction(jacobian, error);
    }
    int count = jacobian->first_rate_row;
    TRY(evaluate(jacobian, jacobian->solves[0].rows, count, false, &jacobian->constraint_kernel, NULL, error));
    return require_finite(jacobian, count, error);
}

pf_status jacobian_begin(Jacobian *jacobian, pf_workspace *workspace, Arena *arena, bool with_outputs, pf_error *error)
{
    const System *system = &workspace->system;
    int size = workspace->engine.state_size;
    *jacobian = (Jacobian){.workspace = workspace, .arena = arena, .size = size, .layout = workspace->layout};
    if (size == 0)
        return FAIL(error, PF_NO_ANSWER, "the model has no coordinate and no state");
    if (size > JACOBIAN_MAX_STATE)
        return FAIL(error, PF_BAD_INPUT,
                    "a linearisation takes at most %d coordinates, speeds and states together; the model has %d",
                    JACOBIAN_MAX_STATE, size);
    jacobian->is_angle = NEW(arena, bool, size);
    jacobian->is_read = NEW(arena, bool, size);
    jacobian->least_position = NEW(arena, double, size);
    TRY(arena_status(arena, error));
    list_constraints(jacobian);

    int frictions = system->has_nonideal && system->track_row_count ? system->speed_count : 0;
    jacobian->first_output_row = jacobian->first_rate_row + size;
    jacobian->first_friction_row = jacobian->first_output_row + (with_outputs ? system->output_count : 0);
    jacobian->first_friction_column = size + (with_outputs ? system->input_count : 0);
    jacobian->value_column = jacobian->first_friction_column + frictions;
    jacobian->spare_column = jacobian->value_column + 1;
    jacobian->matrix = sized_matrix(arena, jacobian->first_friction_row + frictions, jacobian->spare_column + 1);

    Layout *layout = &jacobian->layout;
    layout->offset[VAR_AUXILIARY] = layout->total;
    layout->total += layout->count[VAR_AUXILIARY] = jacobian->value_column;
    jacobian->variables = NEW(arena, double, KERNEL_LANES * layout->total);
    jacobian->results = NEW(arena, double, KERNEL_LANES *(4 * jacobian->matrix.rows + CHECKS + 1));
    jacobian->column_of = NEW(arena, int, layout->total);
    TRY(arena_status(arena, error));
    number_columns(jacobian);
    return jacobian_evaluate(jacobian, JACOBIAN_ALL, error);
}

void jacobian_forget(Jacobian *jacobian)
{
    while (jacobian->solve_count > 1)
        free_solve(&jacobian->solves[--jacobian->solve_count]);
    jacobian->current = 0;
}

void jacobian_end(Jacobian *jacobian)
{
    while (jacobian->solve_count > 0)
        free_solve(&jacobian->solves[--jacobian->solve_count]);
    free_kernel(&jacobian->constraint_kernel);
}

static bool is_at_threshold(Evaluator *evaluator, int number)
{
    const Graph *graph = evaluator->graph;
    Node test = graph->nodes[graph->nodes[graph->switches.items[number]].a];
    if (test.op != OP_LESS && test.op != OP_LESS_EQUAL)
        return false;
    double a = evaluator_value(evaluator, test.a), b = evaluator_value(evaluator, test.b);
    return sized_is_zero((Sized){a - b, fabs(a)});
}

static pf_status sides_differ(Jacobian *jacobian, int number, Sized *kept, bool *differ, pf_error *error)
{
    double *mode = &jacobian->workspace->engine.modes[number], condition = 0;
    size_t count = (size_t)jacobian->matrix.rows * (size_t)jacobian->matrix.columns;
    TRY(run_solve(jacobian, jacobian->current, JACOBIAN_ALL, &condition, error));
    memcpy(kept, jacobian->matrix.entries, count * sizeof *kept);
    *mode = 1 - *mode;
    pf_status status = run_solve(jacobian, jacobian->current, JACOBIAN_ALL, &condition, error);
    *mode = 1 - *mode;
    for (size_t i = 0; i < count; i++) {
        Sized other = jacobian->matrix.entries[i];
        *differ |= !sized_is_zero((Sized){kept[i].value - other.value, larger_of(kept[i].size, other.size)});
    }
    return status;
}

pf_status jacobian_find_corner(Jacobian *jacobian, int *corner, pf_error *error)
{
    pf_workspace *workspace = jacobian->workspace;
    *corner = -1;
    if (!workspace->system.has_modes)
        return PF_OK;
    Arena scratch = {0};
    SizedMatrix kept = sized_matrix(&scratch, jacobian->matrix.rows, jacobian->matrix.columns);
    Evaluator evaluator = {&workspace->graph, &workspace->layout, workspace->engine.variables, NULL, NULL, 0};
    pf_status status = arena_status(&scratch, error);
    for (int i = 0; status == PF_OK && *corner < 0 && i < workspace->system.switch_count; i++) {
        bool differ = false;
        if (workspace->system.switches[i].is_watched && is_at_threshold(&evaluator, i))
            status = sides_differ(jacobian, i, kept.entries, &differ, error);
        *corner = differ ? i : -1;
    }
    evaluator_free(&evaluator);
    arena_free(&scratch);
    TRY(status);
    TRY(graph_status(&workspace->graph, (Place){0}, error));
    return jacobian_evaluate(jacobian, JACOBIAN_ALL, error);
}
