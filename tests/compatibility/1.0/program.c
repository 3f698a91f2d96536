/* A program written against release 1.0. It uses every public name, and is never changed. Expected values are the
 * closed forms in the models' comments. */
#include <pfaff.h>

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h> /* it has names that start with PF_ too */

#define FOLDER "tests/compatibility/1.0/"
#define EXPECT(condition) expect((condition) != 0, __LINE__)
#define MUST(call) EXPECT((call) == PF_OK)
#define NEAR(value, expected) EXPECT(fabs((value) - (expected)) <= 1e-7)

static pf_error error;
static pf_model *model;

static void expect(int holds, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: this no longer holds. The last error was: %s\n", __FILE__, line, error.message);
    exit(1);
}

static double value_of(pf_workspace *workspace, const char *name)
{
    pf_kind kind = PF_TIME;
    int index = 0;
    double value = NAN;
    MUST(pf_find(model, name, &kind, &index, &error));
    MUST(pf_get_one(workspace, kind, index, &value, &error));
    return value;
}

static const pf_item *item_of(const pf_answer *answer, const char *key)
{
    return pf_item_get(pf_answer_root(answer), key);
}

static double final_value(const pf_answer *answer, const char *name)
{
    return pf_item_number(pf_item_get(item_of(answer, "values"), name));
}

static int go_on(void *context, double fraction)
{
    (void)context;
    return !(fraction >= 0 && fraction <= 1);
}

static int open_and_count(void *context, const char *path)
{
    ++*(int *)context;
    return open(path, O_RDONLY);
}

static void use_models(void)
{
    static const double gravity[3] = {0, 0, -10};
    int opened = 0;
    pf_workspace *workspace = NULL;
    pf_open_options options = pf_open_defaults();
    options.free_base = 1;
    options.gravity = gravity;
    options.open_file = open_and_count;
    options.context = &opened;
    MUST(pf_model_open(FOLDER "joints.urdf", &options, &model, &error));
    EXPECT(opened == 1 && strcmp(pf_name(model, PF_COORDINATE, 0), "base.x") == 0);
    MUST(pf_workspace_new(model, PF_BACKEND_PORTABLE, &workspace, &error));
    MUST(pf_start(workspace, &error));
    NEAR(value_of(workspace, "base.z''"), -10);
    pf_workspace_free(workspace);
    pf_model_free(model);

    pf_answer *answer = NULL;
    EXPECT(pf_model_parse("coord x\nkinetic y", "text.pf", NULL, &model, &error) == PF_BAD_INPUT);
    EXPECT(error.status == PF_BAD_INPUT && error.line == 2 && error.column == 9 && strcmp(error.file, "text.pf") == 0);
    MUST(pf_answer_from_error(&error, &answer));
    NEAR(pf_item_number(pf_item_get(item_of(answer, "error"), "line")), 2);
    pf_answer_free(answer);
    EXPECT(strtol(pf_version(), NULL, 10) >= 1);
}

static void use_values(pf_workspace *workspace)
{
    double two[2] = {0.5, 0}, rates[5], M[4], F[2], A[2], b[1], value = 0;
    EXPECT(pf_count(model, PF_SPEED) == 2 && pf_count(model, PF_STATE) == 1 && pf_count(model, PF_PARAMETER) == 4);
    EXPECT(pf_count(model, PF_ENABLED) == 1 && pf_count(model, PF_CONTROL) == 2 && pf_count(model, PF_OUTPUT) == 2);
    MUST(pf_calculate(workspace, "sqrt(k/m)", &value, &error));
    NEAR(value, 2);
    MUST(pf_assign(workspace, "x=1", &error));
    MUST(pf_start(workspace, &error));
    MUST(pf_step(workspace, 0.01, &error));
    NEAR(value_of(workspace, "x"), cos(0.02));
    MUST(pf_advance(workspace, 1, 1e-10, &error));
    NEAR(value_of(workspace, "area"), sin(2) / 2);
    MUST(pf_advance(workspace, 200, 1e-9, &error));
    EXPECT(pf_stopped(workspace));
    NEAR(value_of(workspace, "t"), 100);

    MUST(pf_start(workspace, &error));
    MUST(pf_set(workspace, PF_COORDINATE, two, &error));
    MUST(pf_set_one(workspace, PF_INPUT, 0, 10, &error));
    MUST(pf_prepare(workspace, &error));
    MUST(pf_get(workspace, PF_ACCELERATION, two, &error));
    EXPECT(!pf_prepare_would_pay(workspace));
    NEAR(two[0], 3);
    MUST(pf_get(workspace, PF_REACTION, two, &error));
    NEAR(two[1], 20);
    MUST(pf_get(workspace, PF_MULTIPLIER, &value, &error));
    NEAR(value, 20);
    MUST(pf_rates(workspace, rates, &error));
    NEAR(rates[2] + rates[4], 3.5);
    MUST(pf_terms(workspace, M, F, A, b, &error));

    double acceleration[2], reaction[2];
    int rank = 0;
    pf_solver *solver = NULL;
    MUST(pf_solver_new(2, 1, &solver, &error));
    MUST(pf_solve(solver, M, F, A, b, acceleration, reaction, &value, &rank, &error));
    NEAR(acceleration[0] + reaction[1] + value + rank, 3 + 20 + 20 + 1);
    A[1] = 0;
    b[0] = 1;
    EXPECT(pf_solve(solver, M, F, A, b, acceleration, NULL, NULL, NULL, &error) == PF_NO_ANSWER);
    pf_solver_free(solver);
}

static void use_batch(pf_workspace *workspace)
{
    static const double times[] = {0, 1}, coordinates[] = {1, 0, 2, 0}, speeds[4], states[2], inputs[] = {0, 2};
    static const double parameters[] = {2, 8, 0, 10, 1, 8, 0, 10};
    double accelerations[4], reactions[4], controls[4], multipliers[2], outputs[4];
    unsigned char failed[2];
    pf_batch *batch = NULL;
    pf_batch_arrays arrays = pf_batch_defaults();
    arrays.times = times;
    arrays.coordinates = coordinates;
    arrays.speeds = speeds;
    arrays.states = states;
    arrays.parameters = parameters;
    arrays.inputs = inputs;
    arrays.accelerations = accelerations;
    arrays.reactions = reactions;
    arrays.controls = controls;
    arrays.multipliers = multipliers;
    arrays.outputs = outputs;
    arrays.failed = failed;
    MUST(pf_start(workspace, &error));
    MUST(pf_batch_new(workspace, 1, &batch, &error));
    MUST(pf_batch_get(batch, 2, &arrays, &error));
    NEAR(accelerations[0], -4);
    NEAR(accelerations[2], -14);
    NEAR(reactions[3] + multipliers[1] + controls[2] + outputs[2] + failed[0] + failed[1], 10 + 10 + 0 + 2);
    pf_batch_free(batch);
}

static void use_answers(pf_workspace *workspace)
{
    pf_answer *answer = NULL;
    const char *text = NULL;
    pf_check_options check = pf_check_defaults();
    check.equations = 1;
    MUST(pf_check(workspace, &check, &answer, &error));
    EXPECT(pf_item_type_of(pf_answer_root(answer)) == PF_ITEM_RECORD && pf_item_next_key(pf_answer_root(answer), NULL));
    EXPECT(pf_item_type_of(item_of(answer, "dof")) == PF_ITEM_INTEGER && pf_item_number(item_of(answer, "dof")) == 1);
    EXPECT(pf_item_type_of(item_of(answer, "solvable")) == PF_ITEM_BOOLEAN);
    EXPECT(pf_item_type_of(item_of(answer, "equations")) == PF_ITEM_STRING);
    EXPECT(pf_item_type_of(item_of(answer, "no such key")) == PF_ITEM_NONE);
    EXPECT(pf_item_type_of(item_of(answer, "bodies")) == PF_ITEM_LIST && pf_item_count(item_of(answer, "bodies")) == 1);
    EXPECT(strcmp(pf_item_string(pf_item_at(item_of(answer, "bodies"), 0)), "cart") == 0);
    MUST(pf_answer_format(answer, PF_FORMAT_TEXT, &text, &error));
    EXPECT(strstr(text, "rail"));
    MUST(pf_answer_write(answer, PF_FORMAT_JSON, "/dev/null", &error));
    EXPECT(pf_answer_write(answer, PF_FORMAT_JSON, "/dev/null/file", &error) == PF_CANNOT_WRITE);
    pf_answer_free(answer);

    pf_eval_options eval = pf_eval_defaults();
    eval.terms = 1;
    MUST(pf_eval(workspace, &eval, &answer, &error));
    const pf_item *force = pf_item_at(pf_item_get(item_of(answer, "terms"), "F"), 0);
    EXPECT(pf_item_type_of(force) == PF_ITEM_NUMBER);
    NEAR(pf_item_number(force), -8);
    NEAR(final_value(answer, "x''"), -4);
    pf_answer_free(answer);
}

static int count_sample(void *context, pf_workspace *workspace)
{
    (void)workspace;
    return ++*(int *)context > 5;
}

static int push_to_three(void *context, pf_workspace *workspace)
{
    (void)context;
    return pf_set_one(workspace, PF_INPUT, 0, 24, NULL) != PF_OK;
}

static void use_simulate(pf_workspace *workspace)
{
    int samples = 0;
    pf_answer *answer = NULL;
    const char *picture = NULL;
    pf_simulate_options options = pf_simulate_defaults();
    EXPECT(options.method == PF_METHOD_AUTO && options.step == 0);
    options.to = 1;
    options.tolerance = 1e-10;
    options.every = 0.25;
    options.method = PF_METHOD_DOP853;
    options.csv_path = "/dev/null";
    options.extra = "reactions";
    options.show = "x";
    options.sample = count_sample;
    options.controller = push_to_three;
    options.control_period = 0.5;
    options.progress = go_on;
    options.context = &samples;
    MUST(pf_simulate(workspace, &options, &answer, &error));
    NEAR(final_value(answer, "x"), 3 - 2 * cos(2));
    EXPECT(samples == 5);
    MUST(pf_answer_format(answer, PF_FORMAT_SVG, &picture, &error));
    EXPECT(strstr(picture, "<svg"));
    pf_answer_free(answer);
    options.to = 2;
    EXPECT(pf_simulate(workspace, &options, NULL, &error) == PF_INTERRUPTED);
}

static int check_run(void *context, const pf_run *run)
{
    double k = NAN, start = NAN, x = NAN;
    EXPECT(run->number == (*(int *)context)++ && !run->error);
    for (int i = 0; i < run->setting_count; i++) {
        k = strcmp(run->setting_names[i], "k") == 0 ? run->settings[i] : k;
        start = strcmp(run->setting_names[i], "x") == 0 ? run->settings[i] : start;
    }
    for (int i = 0; i < run->value_count; i++)
        x = strcmp(run->value_names[i], "x") == 0 ? run->values[i] : x;
    NEAR(x, start * cos(sqrt(k / 2)));
    return 0;
}

static void use_sweep(pf_workspace *workspace)
{
    static const double nothing[] = {0};
    static const pf_variation variations[] = {{.name = "c", .spread = PF_SPREAD_LISTED, .count = 1, .values = nothing},
                                              {.name = "g", .spread = PF_SPREAD_EVEN, .count = 3, .a = 1, .b = 2},
                                              {.name = "x", .spread = PF_SPREAD_UNIFORM, .a = 1, .b = 2},
                                              {.name = "area", .spread = PF_SPREAD_NORMAL, .a = 0, .b = 1}};
    int runs = 0;
    pf_answer *answer = NULL;
    pf_simulate_options motion = pf_simulate_defaults();
    pf_sweep_options options = pf_sweep_defaults();
    motion.to = 1;
    options.motion = &motion;
    options.variations = variations;
    options.variation_count = 4;
    options.table_path = FOLDER "runs.csv";
    options.samples = 2;
    options.seed = 7;
    options.threads = 2;
    options.use_mpi = 0;
    options.csv_path = "/dev/null";
    options.restart = 1;
    options.brief = 1;
    options.run = check_run;
    options.progress = go_on;
    options.context = &runs;
    MUST(pf_sweep(workspace, &options, &answer, &error));
    EXPECT(runs == 2 * 3 * 2 && pf_item_number(item_of(answer, "count")) == runs);
    pf_answer_free(answer);
}

static void use_stability(pf_workspace *workspace)
{
    pf_answer *answer = NULL;
    pf_linearize_options linearize = pf_linearize_defaults();
    linearize.states = "x,x'";
    MUST(pf_linearize(workspace, &linearize, &answer, &error));
    NEAR(pf_item_number(pf_item_at(pf_item_at(item_of(answer, "A"), 1), 0)), -4);
    pf_answer_free(answer);

    pf_equilibria_options equilibria = pf_equilibria_defaults();
    equilibria.trace = (pf_range){.name = "push", .from = 0, .to = 8, .count = 5};
    equilibria.csv_path = "/dev/null";
    equilibria.progress = go_on;
    MUST(pf_equilibria(workspace, &equilibria, &answer, &error));
    EXPECT(item_of(answer, "branch"));
    pf_answer_free(answer);

    pf_stability_options stability = pf_stability_defaults();
    stability.period = 0;
    stability.push = NULL;
    stability.vary[0] = (pf_range){"c", -1, 2, 0};
    stability.threads = 1;
    stability.progress = go_on;
    MUST(pf_stability(workspace, &stability, &answer, &error));
    NEAR(pf_item_number(pf_item_get(pf_item_at(item_of(answer, "boundaries"), 0), "at")), 0);
    pf_answer_free(answer);
}

static void use_monitor(pf_workspace *workspace)
{
    const char *constants[] = {"total"};
    pf_monitor *monitor = NULL;
    int rail = -1, changes = -1;
    double residual = 0;
    MUST(pf_start(workspace, &error));
    MUST(pf_monitor_new(workspace, constants, 1, &monitor, &error));
    MUST(pf_monitor_find(monitor, "rail", &rail, &error));
    EXPECT(pf_monitor_count(monitor) == 2 && strcmp(pf_monitor_name(monitor, rail), "rail") == 0);
    MUST(pf_monitor_set_tolerance(monitor, "total", 100, &error));
    MUST(pf_monitor_set_hysteresis(monitor, NULL, 1, 0.5, &error));
    MUST(pf_monitor_step(monitor, &changes, &error));
    MUST(pf_set_one(workspace, PF_COORDINATE, 1, -0.5, &error));
    MUST(pf_monitor_step(monitor, &changes, &error));
    EXPECT(changes == 1 && pf_monitor_violated(monitor, rail) && pf_monitor_residual(monitor, rail, &residual, 1) == 1);
    NEAR(pf_monitor_size(monitor, rail) - residual, 1);
    MUST(pf_monitor_restart(monitor, NULL, &error));

    pf_answer *answer = NULL;
    pf_monitor_read_options options = pf_monitor_read_defaults();
    options.data_path = FOLDER "log.csv";
    options.series = 4;
    options.progress = go_on;
    MUST(pf_monitor_read(monitor, &options, &answer, &error));
    NEAR(pf_item_number(pf_item_get(pf_item_at(pf_item_get(item_of(answer, "violations"), "rail"), 0), "to")), 2);
    pf_answer_free(answer);
    pf_monitor_free(monitor);
}

static void use_documents(pf_workspace *workspace)
{
    pf_answer *answer = NULL;
    pf_simulate_options motion = pf_simulate_defaults();
    pf_stability_options stability = pf_stability_defaults();
    pf_report_options report = pf_report_defaults();
    motion.to = 1;
    report.path = NULL;
    report.motion = &motion;
    report.stability = &stability;
    report.progress = go_on;
    MUST(pf_report(workspace, &report, &answer, &error));
    EXPECT(strstr(pf_item_string(item_of(answer, "html")), "cart.pf"));
    pf_answer_free(answer);

    pf_export_options export = pf_export_defaults();
    export.kind = PF_EXPORT_LATEX;
    MUST(pf_export(workspace, &export, &answer, &error));
    EXPECT(strstr(pf_item_string(item_of(answer, "equations")), "\\begin{document}"));
    pf_answer_free(answer);
    export.kind = PF_EXPORT_FMU;
    export.path = "/dev/null";
    export.name = "wagon";
    export.pilot = 1;
    export.fmi_version = 2;
    export.sources_only = 1;
    export.progress = go_on;
    MUST(pf_export(workspace, &export, &answer, &error));
    EXPECT(strcmp(pf_item_string(item_of(answer, "name")), "wagon") == 0);
    pf_answer_free(answer);
}

static void use_holonomy(pf_workspace *workspace)
{
    pf_answer *answer = NULL;
    pf_holonomy_options options = pf_holonomy_defaults();
    options.depth = 3;
    options.progress = go_on;
    MUST(pf_holonomy(workspace, &options, &answer, &error));
    EXPECT(strcmp(pf_item_string(item_of(answer, "verdict")), "nonholonomic") == 0);
    pf_answer_free(answer);
}

static void use_momentum(pf_workspace *workspace)
{
    pf_answer *answer = NULL;
    pf_momentum_options options = pf_momentum_defaults();
    options.joints = "d";
    options.body = "hand";
    options.matrices_only = 0;
    MUST(pf_momentum(workspace, &options, &answer, &error));
    NEAR(pf_item_number(pf_item_at(pf_item_get(item_of(answer, "jacobian"), "d'"), 0)), 0.75);
    pf_answer_free(answer);
}

static void with(const char *path, void (*use)(pf_workspace *))
{
    pf_workspace *workspace = NULL;
    MUST(pf_model_open(path, NULL, &model, &error));
    MUST(pf_workspace_new(model, PF_BACKEND_AUTO, &workspace, &error));
    use(workspace);
    pf_workspace_free(workspace);
    pf_model_free(model);
}

int main(void)
{
    use_models();
    with(FOLDER "cart.pf", use_values);
    with(FOLDER "cart.pf", use_batch);
    with(FOLDER "cart.pf", use_answers);
    with(FOLDER "cart.pf", use_simulate);
    with(FOLDER "cart.pf", use_sweep);
    with(FOLDER "cart.pf", use_stability);
    with(FOLDER "cart.pf", use_monitor);
    with(FOLDER "cart.pf", use_documents);
    with(FOLDER "skate.pf", use_holonomy);
    with(FOLDER "pair.pf", use_momentum);
    return 0;
}
