/* A caller whose locale has a decimal comma gets the very bytes that one in the C locale does, from every command. */
#include "base/text.h"
#include "pfaff.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>
#include <ftw.h>
#include <locale.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char MODEL[] = "param k = 2.25, c = 0.125, long = 0.12345678901234567890123e-40\n"
                            "table gust = \"gust.csv\"\n"
                            "input push = 0.5\n"
                            "import \"arm.urdf\"\n"
                            "coord x, y, z\n"
                            "body bob(mass = 1.5, center = [x, y, z], shape = sphere(0.25))\n"
                            "potential k*(x^2 + y^2 + 1.75*swing^2)/2\n"
                            "force x = push - c*x' + long, swing = -0.3*swing'\n"
                            "constraint skate: z' = 0.7*x*y'\n"
                            "init x = 0.1, y' = 1e-3\n"
                            "output wind = gust.v(0.25 + x/10)\n";

static const char *const FILES[][2] = {
    {"gust.csv", "t;v\n0;0,5\n0,5;1,25\n1;1,2345678901234567\n"},
    {"log.csv", "t,swing,swing',x,x',y,y',z,z'\n0.5,0,0,0.25,0,0,1.5,0,0.125\n1.5,0,0,0.25,0,0,1.5,0,0.375\n"},
    {"runs.csv", "c\n0.25\n0.75\n"},
    {"arm.stl", "solid a\nfacet\nouter loop\nvertex 0 0 0.5\nvertex 0 1.5 0\nvertex 2.5 0 0\nendloop\nendfacet\n"},
    {"arm.urdf", "<robot><link name='a'/><link name='b'><inertial><origin xyz='0.25 0 0'/><mass value='1.25'/>"
                 "<inertia ixx='0.1' iyy='0.2' izz='0.3' ixy='0' ixz='0' iyz='0'/></inertial>"
                 "<visual><geometry><mesh filename='arm.stl' scale='0.5 0.5 0.5'/></geometry></visual></link>"
                 "<joint name='swing' type='continuous'><parent link='a'/><child link='b'/><axis xyz='0 0.6 0.8'/>"
                 "</joint></robot>"}};

static char folder[] = "/tmp/pfaff-locale-XXXXXX";
static Text seen, in_c_locale;
static pf_answer *answer;
static pf_error error;

static void see_file(const char *path)
{
    char piece[4096];
    FILE *file = fopen(path, "rbe");
    assert_non_null(file);
    for (size_t count = sizeof piece; count == sizeof piece;)
        text_append(&seen, piece, count = fread(piece, 1, sizeof piece, file));
    assert_int_equal(fclose(file), 0);
    assert_int_equal(remove(path), 0);
}

/* Keeps the answer in every format that it has, and the file that came with it. */
static void see(pf_status status, const char *path)
{
    if (status != PF_OK)
        fail_msg("%s", error.message);
    for (pf_format format = PF_FORMAT_TEXT; format <= PF_FORMAT_SVG; format++) {
        const char *text = "";
        status = pf_answer_format(answer, format, &text, &error);
        assert_true(status == PF_OK || format == PF_FORMAT_SVG);
        text_add(&seen, status == PF_OK ? text : "");
    }
    pf_answer_free(answer);
    if (path)
        see_file(path);
}

static void see_refusal(pf_status status, const char *number)
{
    if (status == PF_OK || !strstr(error.message, number))
        fail_msg("%s is not in: %s", number, error.message);
    text_add(&seen, error.message);
}

static void see_motions(pf_workspace *workspace)
{
    pf_simulate_options motion = pf_simulate_defaults();
    motion.to = 1.5;
    motion.every = 0.125;
    pf_variation variation = {"k", PF_SPREAD_EVEN, 9, 0.5, 2.5, NULL};
    pf_sweep_options sweep = pf_sweep_defaults();
    sweep.motion = &motion;
    sweep.variations = &variation;
    sweep.variation_count = 1;
    sweep.table_path = "runs.csv";
    sweep.csv_path = "out.csv";
    sweep.threads = 2;
    see(pf_sweep(workspace, &sweep, &answer, &error), "out.csv");

    pf_report_options report = pf_report_defaults();
    report.path = "out.html";
    report.motion = &motion;
    see(pf_report(workspace, &report, &answer, &error), "out.html");

    motion.csv_path = "out.csv";
    motion.show = "x;y:x";
    see(pf_simulate(workspace, &motion, &answer, &error), "out.csv");
    motion.to = 0.5;
    see_refusal(pf_simulate(workspace, &motion, &answer, &error), "1.5");
}

static void see_exports(const pf_workspace *workspace)
{
    static const char *const PATHS[] = {"out", "out.fmu", "out.tex", "out.txt"};
    pf_export_options options = pf_export_defaults();
    options.pilot = 0.5;
    options.sources_only = 1;
    for (options.kind = PF_EXPORT_C; options.kind <= PF_EXPORT_TEXT; options.kind++) {
        options.path = PATHS[options.kind];
        see(pf_export(workspace, &options, &answer, &error), options.kind == PF_EXPORT_C ? "out/bob.c" : options.path);
    }
    see_file("out/bob.h");
}

static void see_analyses(pf_workspace *workspace)
{
    pf_check_options check = pf_check_defaults();
    check.equations = 1;
    see(pf_check(workspace, &check, &answer, &error), NULL);
    pf_eval_options eval = pf_eval_defaults();
    eval.terms = 1;
    see(pf_eval(workspace, &eval, &answer, &error), NULL);
    see(pf_holonomy(workspace, NULL, &answer, &error), NULL);
    see(pf_linearize(workspace, NULL, &answer, &error), NULL);
    pf_momentum_options momentum = pf_momentum_defaults();
    momentum.matrices_only = 1;
    see(pf_momentum(workspace, &momentum, &answer, &error), NULL);

    pf_stability_options stability = pf_stability_defaults();
    see(pf_stability(workspace, &stability, &answer, &error), NULL);
    stability.vary[0] = (pf_range){"c", -0.25, 0.35, 4};
    see(pf_stability(workspace, &stability, &answer, &error), NULL);
    stability.vary[1] = (pf_range){"k", 1.5, 2.5, 3};
    stability.threads = 2;
    see(pf_stability(workspace, &stability, &answer, &error), NULL);
    pf_equilibria_options equilibria = pf_equilibria_defaults();
    equilibria.trace = (pf_range){"k", 1.5, 2.5, 5};
    equilibria.csv_path = "out.csv";
    see(pf_equilibria(workspace, &equilibria, &answer, &error), "out.csv");
}

static void see_monitor(pf_workspace *workspace)
{
    pf_monitor *monitor = NULL;
    pf_monitor_read_options log = pf_monitor_read_defaults();
    log.data_path = "log.csv";
    log.series = 4;
    assert_int_equal(pf_monitor_new(workspace, NULL, 0, &monitor, &error), PF_OK);
    see(pf_monitor_read(monitor, &log, &answer, &error), NULL);
    pf_monitor_free(monitor);
}

static void see_everything(void)
{
    pf_model *model = NULL;
    see_refusal(pf_model_parse("const N = 2.5", "bad.pf", NULL, &model, &error), "this is 2.5");
    assert_int_equal(pf_model_parse(MODEL, "bob.pf", NULL, &model, &error), PF_OK);
    for (int part = 0; part < 4; part++) {
        pf_workspace *workspace = NULL;
        assert_int_equal(pf_workspace_new(model, PF_BACKEND_AUTO, &workspace, &error), PF_OK);
        assert_int_equal(pf_assign(workspace, "c = 0.375", &error), PF_OK);
        see_refusal(pf_assign(workspace, "c = 0,375", &error), "write a point");
        if (part == 0)
            see_exports(workspace);
        else
            (part == 1 ? see_motions : part == 2 ? see_analyses : see_monitor)(workspace);
        pf_workspace_free(workspace);
    }
    pf_model_free(model);
}

static void assert_sees_the_same(void)
{
    char half[8];
    (void)snprintf(half, sizeof half, "%.1f", 0.5);
    assert_string_equal(half, "0,5");
    seen.length = 0;
    see_everything();
    size_t same = 0;
    while (same < seen.length && same < in_c_locale.length && seen.bytes[same] == in_c_locale.bytes[same])
        same++;
    if (same < seen.length || same < in_c_locale.length)
        fail_msg("the first difference is in: %.80s", seen.bytes + (same > 40 ? same - 40 : 0));
}

static void the_programs_locale_changes_no_byte(void **unused)
{
    (void)unused;
    assert_non_null(setlocale(LC_NUMERIC, "comma"));
    assert_sees_the_same();
}

static void a_threads_locale_changes_no_byte(void **unused)
{
    (void)unused;
    assert_non_null(setlocale(LC_NUMERIC, "comma"));
    locale_t comma = duplocale(LC_GLOBAL_LOCALE);
    assert_non_null(setlocale(LC_NUMERIC, "C"));
    assert_non_null(uselocale(comma));
    assert_sees_the_same();
    uselocale(LC_GLOBAL_LOCALE);
    freelocale(comma);
}

/* localedef exits with 1 for the categories that are left out, so setlocale is the judge. */
static int make_locale_and_files(void **unused)
{
    (void)unused;
    char path[sizeof folder + sizeof "/comma"];
    assert_non_null(mkdtemp(folder));
    (void)snprintf(path, sizeof path, "%s/comma", folder);
    char *words[] = {
        "localedef", "--force", "--quiet", "-f", "tests/inputs/locale/charmap", "-i", "tests/inputs/locale/comma",
        path,        NULL};
    pid_t child = 0;
    assert_int_equal(posix_spawnp(&child, words[0], NULL, NULL, words, environ), 0);
    assert_int_equal(waitpid(child, NULL, 0), child);
    assert_int_equal(setenv("LOCPATH", folder, 1), 0);
    assert_int_equal(chdir(folder), 0);
    for (size_t i = 0; i < sizeof FILES / sizeof *FILES; i++) {
        FILE *file = fopen(FILES[i][0], "we");
        assert_true(file && fputs(FILES[i][1], file) >= 0 && fclose(file) == 0);
    }
    see_everything();
    text_append(&in_c_locale, seen.bytes, seen.length);
    return 0;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static int remove_files(void **unused)
{
    (void)unused;
    text_free(&seen);
    text_free(&in_c_locale);
    return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_programs_locale_changes_no_byte),
                                       cmocka_unit_test(a_threads_locale_changes_no_byte)};
    return cmocka_run_group_tests(tests, make_locale_and_files, remove_files);
}
