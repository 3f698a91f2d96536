/* Writes random kernels as C, and compiles and runs them. The graph's own evaluator gives the expected values. */
#include "kernel/sample.h"

#include "base/number.h"
#include "kernel/c_text.h"

#include <stdio.h>
#include <unistd.h>

enum { SAMPLES = 12, NO_SUCH_COMMAND = 127 };

typedef struct Trial {
    char folder[32];
    LIST(double) expected;
    Arena arena;
} Trial;

static void draw_trial_sample(Sample *sample, int number, double *variables)
{
    static const double knots[] = {-INFINITY, -1e-300, 3, 1e22};
    Graph *graph = &sample->graph;
    sample_draw(sample, number ? EVERYTHING : CONTINUOUS, number ? number * 15 : 2500, 200, number ? 2 : 20, variables);
    if (number != 1)
        return;
    int array = graph_add_array(graph, knots, 4);
    Expr x = sample_variable(sample, PARAMETERS);
    sample->results[0] = expr_lookup(graph, array, expr_segment(graph, array, x));
    sample->results[1] = expr_lookup(graph, graph_add_array(graph, knots, 0), x);
    sample->results[2] = expr_binary(graph, OP_MAX, x, expr_constant(graph, -INFINITY));
    sample->results[3] =
        expr_div(graph, expr_constant(graph, 7), expr_binary(graph, OP_LESS, x, expr_constant(graph, 3)));
    sample->result_count = 4;
}

static void write_sample(Trial *trial, Text *text, Text *driver, int number)
{
    Sample sample;
    double variables[VARIABLES];
    sample_init(&sample, number);
    draw_trial_sample(&sample, number, variables);
    KernelSpec spec = sample_spec(&sample, PF_BACKEND_PORTABLE, 1);
    const char *name = arena_printf(&trial->arena, "k%d", number);
    int doubles = 0;
    assert_int_equal(kernel_write_c(&spec, name, NULL, text, &doubles, NULL), PF_OK);

    text_printf(driver, "    {\n        static double memory[%s_memory_doubles + 1], y[%d], x[] = {", name,
                MOST_RESULTS);
    for (int i = 0; i < VARIABLES; i++)
        text_printf(driver, "%s, ", number_exact(variables[i]).text);
    text_printf(driver,
                "};\n        for (int i = 0; i <= %d; i++)\n            memory[i] = 77;\n"
                "        %s_prologue(x, y, memory);\n        %s_body(x, y, memory);\n        %s_body(x, y, memory);\n"
                "        for (int i = 0; i < %d; i++)\n            printf(\"%%a\\n\", y[i]);\n"
                "        if (memory[%d] != 77)\n            return 1;\n    }\n",
                doubles, name, name, name, sample.result_count, doubles);
    Evaluator evaluator = {.graph = &sample.graph, .layout = &sample.layout, .variables = variables};
    for (int i = 0; i < sample.result_count; i++)
        assert_true(PUSH(&trial->arena, trial->expected, evaluator_value(&evaluator, sample.results[i])));
    evaluator_free(&evaluator);
    graph_free(&sample.graph);
}

static int write_program(void **state)
{
    static Trial trial = {.folder = "/tmp/pfaff-c-text-XXXXXX"};
    *state = &trial;
    assert_non_null(mkdtemp(trial.folder));
    Text text = {0};
    Text driver = {0};
    for (int number = 0; number < SAMPLES; number++)
        write_sample(&trial, &text, &driver, number);
    assert_non_null(strstr(text.bytes, "k0_body2(")); /* it is long enough to come in pieces */
    FILE *file = fopen(arena_printf(&trial.arena, "%s/k.c", trial.folder), "w");
    assert_non_null(file);
    fprintf(file, "%s#include <stdio.h>\nint main(void)\n{\n%s    return 0;\n}\n", text.bytes, driver.bytes);
    text_free(&text);
    text_free(&driver);
    return fclose(file);
}

static int remove_program(void **state)
{
    Trial *trial = *state;
    unlink(arena_printf(&trial->arena, "%s/k.c", trial->folder));
    unlink(arena_printf(&trial->arena, "%s/k", trial->folder));
    arena_free(&trial->arena);
    return rmdir(trial->folder);
}

static void assert_compiles_and_agrees(Trial *trial, const char *compiler)
{
    const char *command =
        arena_printf(&trial->arena, "cd %s && %s -std=c99 -Wall -Wextra -Wshadow -pedantic -Werror k.c -o k -lm && ./k",
                     trial->folder, compiler);
    FILE *output = popen(command, "r"); /* NOLINT(cert-env33-c): a fixed command */
    assert_non_null(output);
    int count = 0;
    for (char line[64]; fgets(line, sizeof line, output); count++) {
        assert_true(count < trial->expected.count);
        double expected = trial->expected.items[count];
        if (isfinite(expected))
            assert_near(strtod(line, NULL), expected, 1e-12);
        else
            assert_same_bits(strtod(line, NULL), expected);
    }
    int status = pclose(output);
    if (WEXITSTATUS(status) == NO_SUCH_COMMAND)
        skip();
    assert_int_equal(status, 0);
    assert_int_equal(count, trial->expected.count);
}

static void gcc_compiles_it_cleanly_and_it_agrees(void **state)
{
    assert_compiles_and_agrees(*state, "gcc -O2");
}

static void clang_compiles_it_cleanly_and_it_agrees_with_fma(void **state)
{
    assert_compiles_and_agrees(*state, HOST_X86 && host_fuses() ? "clang -O1 -mfma" : "clang -O1");
}

static void a_name_that_is_no_identifier_is_refused(void **state)
{
    (void)state;
    static const char *const names[] = {"", "2d", "a*/b", "a b", "$x"};
    Sample sample;
    sample_init(&sample, 0);
    KernelSpec spec = sample_spec(&sample, PF_BACKEND_PORTABLE, 1);
    Text text = {0};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        assert_int_equal(kernel_write_c(&spec, names[i], NULL, &text, NULL, NULL), PF_BAD_INPUT);
    assert_int_equal(text.length, 0);
    graph_free(&sample.graph);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gcc_compiles_it_cleanly_and_it_agrees),
        cmocka_unit_test(clang_compiles_it_cleanly_and_it_agrees_with_fma),
        cmocka_unit_test(a_name_that_is_no_identifier_is_refused),
    };
    return cmocka_run_group_tests(tests, write_program, remove_program);
}
