/* What expressions mean. Each expected value is worked by hand, or by the C library. */
#include "base/text.h"
#include "read/pf/builtins.h"
#include "support/written.h"

#include <cmocka.h>
#include <math.h>
#include <string.h>

typedef struct Case {
    const char *text;
    double expected;
} Case;

/* At t = 2, x = 0.5, x' = -1.5, x'' = 4 and y = 0. */
static void check(const char *more, const Case *cases)
{
    Written model;
    Arena arena = {0};
    written_open(&model, arena_printf(&arena, "param k = 4\ncoord x, y\n%s", more));
    written_set(&model, "t x x' x''", (double[]){2, 0.5, -1.5, 4});
    for (; cases->text; cases++)
        assert_calculates(&model, cases->text, cases->expected);
    written_close(&model);
    arena_free(&arena);
}

#define CHECK(more, ...) check(more, (const Case[]){__VA_ARGS__, {NULL, 0}})

static void operators_bind_as_in_a_textbook(void **unused)
{
    (void)unused;
    CHECK("", {"-2^2", -4}, {"2^3^2", 512}, {"2**-1", 0.5}, {"8/4/2", 1}, {"8 - 4 - 2", 2}, {"-x'^2", -2.25},
          {"1.5e-1 + .5 + 2.", 2.65}, {"2*-+3", -6}, {"180*deg", M_PI}, {"2^x^k", pow(2, 0.0625)});
}

static void smooth_functions_are_the_c_librarys(void **unused)
{
    (void)unused;
    CHECK("", {"sin(x)", sin(0.5)}, {"cos(x)", cos(0.5)}, {"tan(x)", tan(0.5)}, {"asin(x)", asin(0.5)},
          {"acos(x)", acos(0.5)}, {"atan(x)", atan(0.5)}, {"sinh(x)", sinh(0.5)}, {"cosh(x)", cosh(0.5)},
          {"tanh(x)", tanh(0.5)}, {"exp(x)", exp(0.5)}, {"log(x)", log(0.5)}, {"sqrt(x)", sqrt(0.5)},
          {"atan2(x, x')", atan2(0.5, -1.5)});
}

static void piecewise_functions_take_the_right_piece(void **unused)
{
    (void)unused;
    CHECK("let low = x < 1", {"abs(x')", 1.5}, {"sign(x')", -1}, {"sign(x)", 1}, {"sign(y)", 0},
          {"min(x, k, x')", -1.5}, {"max(x, k, x')", 4}, {"floor(x')", -2}, {"mod(x', 2)", 0.5}, {"mod(x, -2)", -1.5},
          {"clamp(x, 1, 2)", 1}, {"clamp(k, 1, 2)", 2}, {"clamp(x, 0, 2)", 0.5}, {"abs(x - 1)'", 1.5},
          {"if(x < 0.5, 1, 2)", 2}, {"if(x <= 0.5, 1, 2)", 1}, {"if(x >= 0.5 and not x > 0.5, 1, 2)", 1},
          {"if(low or x > 1 and x > 2, 1, 2)", 1}, {"if((low or x > 1) and x > 2, 1, 2)", 2},
          {"if(not not low, [1, 2], [3, 4])[2]", 2}, {"if(x > 0, x, sqrt(-x))'", -1.5},
          {"angvel(if(low, rotz(x), rotz(2*x)))[3]", -1.5}, {"if(1 > 2, [1, 2][3], 7)", 7});
}

static void any_expression_has_rates_and_partial_derivatives(void **unused)
{
    (void)unused;
    CHECK("let L = x'^2/2 - k*x^2/2\ninput u = t", {"(x^3)'", -1.125}, {"(x^3)''", 6.75 + 3}, {"(t*x')'", 6.5},
          {"(t^5)'''", 240}, {"[x, t]'[1]", -1.5}, {"diff(L, x)", -2}, {"diff(L, k)", -0.125},
          {"diff(L, x')' - diff(L, x)", 6}, {"rotx(x'')[2, 2]", cos(4)}, {"rotx(u''')[2, 2]", 1});
}

static void matrices_follow_linear_algebra(void **unused)
{
    (void)unused;
    CHECK("let A = [[1, x], [2, 3]], v = [3, k]\n"
          "let B = [[y, 2, 0, 1], [x, y, 3, 0], [1, 0, y, k], [2, 1, 0, y]], C = [[1, x, 0], [2, 3, k], [x, 0, 1]]",
          {"(A*v)[2]", 18}, {"(A*transpose(A))[2, 1]", 3.5}, {"transpose(v)*A*v", 87}, {"(v*transpose(v))[1, 2]", 12},
          {"([[1, 2]]*v)[1]", 11}, {"norm(v)", 5}, {"unit(v)[1]", 0.6}, {"dot(v, -v/2)", -12.5},
          {"cross([1, 2, 3], [4, 5, 6])[2]", 6}, {"columns(v, 2*v)[1, 2]", 6}, {"diag(v)[2, 2]", 4},
          {"inverse(A)[1, 2]", -0.25}, {"inverse(k)", 0.25}, {"norm(inverse(C)*C*[1, 2, 3] - [1, 2, 3])", 0},
          {"norm(inverse(B)*B*[1, 2, 3, 4] - [1, 2, 3, 4])", 0},
          {"norm((inverse(B)'*B + inverse(B)*B')*[1, 2, 3, 4])", 0}, {"(rotz(90*deg)*[1, 0, 0])[2]", 1},
          {"(rotx(90*deg)*[0, 1, 0])[3]", 1}, {"(roty(90*deg)*[0, 0, 1])[1]", 1},
          {"(rot([2, 2, 2], 120*deg)*[1, 0, 0])[2]", 1});
}

static void a_function_sees_the_names_of_its_definition(void **unused)
{
    (void)unused;
    CHECK("let twice(k) = 2*k, size(v) = norm(v)*k, none() = 3, path(t) = t^2\n"
          "let norm(v) = 100\nparam floor = 7\n"
          "for i in 1..2\n let power[i](a) = a^i\nend\n"
          "let outer(k) = size([k, 0])",
          {"twice(x)", 1}, {"twice([1, 2])[2]", 4}, {"size([3, 4])", 20}, {"norm([3, 4])", 100}, {"none()", 3},
          {"floor", 7}, {"power[2](3)", 9}, {"power[1](3)", 3}, {"outer(10)", 40}, {"path(3*t)'", 36});
}

/* So no word that a later release adds can break a model. */
static void every_word_of_the_language_may_be_a_name(void **unused)
{
    (void)unused;
    static const char *const WORDS[] = {
        "let",     "param",     "const",   "input",      "coord",      "attitude",    "state", "rate",
        "table",   "import",    "kinetic", "lagrangian", "potential",  "dissipation", "mass",  "force",
        "torque",  "gravity",   "body",    "scenery",    "constraint", "nonideal",    "track", "actuate",
        "disable", "ignorable", "init",    "guess",      "output",     "when",        "every", "for",
        "in",      "end",       "at",      "on",         "as",         "base",        "and",   "or",
        "not",     "stop",      "enable",  "bounce",     "limit",      "sphere",      "linear"};
    const char *names[200];
    size_t count = sizeof WORDS / sizeof *WORDS;
    memcpy(names, WORDS, sizeof WORDS);
    const Builtin *const groups[] = {SCALAR_BUILTINS, MATRIX_BUILTINS, MECHANICAL_BUILTINS};
    for (size_t i = 0; i < sizeof groups / sizeof *groups; i++)
        for (const Builtin *builtin = groups[i]; builtin->name; builtin++)
            names[count++] = builtin->name;

    static const char *const MODELS[] = {"coord @\nforce @ = 1\nforce [@] at [@]\nactuate @(limit = 1)\nconstraint @: "
                                         "@ = 0\nbody @(mass = 1, center = [@, 0, 0])\n"
                                         "when @ > 1: disable @, @ = 0\ninit @ = 1\nlet answer = 6 + @' - @'\n",
                                         "let @(a) = 3*a\nlet answer = @(2)\n",
                                         "param @ = 6\noutput @ = @\nlet answer = @\n",
                                         "for @ in 6..6\nlet p[@] = @\nend\nlet f(@) = @\nlet answer = f(p[6])\n"};
    for (size_t i = 0; i < count * (sizeof MODELS / sizeof *MODELS); i++) {
        Text text = {0};
        for (const char *at = MODELS[i / count]; *at; at++)
            text_append(&text, *at == '@' ? names[i % count] : at, *at == '@' ? strlen(names[i % count]) : 1);
        Written model;
        written_open(&model, text.bytes);
        assert_calculates(&model, "answer", 6);
        written_close(&model);
        text_free(&text);
    }
}

static void text_may_be_typed_in_many_ways(void **unused)
{
    (void)unused;
    CHECK("param θ = 1,\t# \xFF caf\xE9\r\n\r\n ω₁ = 25e−1, `a/b-1` = 3, 质量 = 4\r"
          "let\xC2\xA0p.q = −x′ +\n x’ + x″, left.`b c` = 8\n"
          "let mass = 1, end = 2, at = 3, not = 4, `for` = 5\n"
          "let both = x > 0 and\n x < 1",
          {"θ + ω₁", 3.5}, {"`a/b-1`*质量", 12}, {"p.q", 4}, {"`left.b c`", 8}, {"not + mass + end + at + for", 15},
          {"if(both, 1, 0)", 1});
}

static void loops_include_both_ends_and_may_be_empty(void **unused)
{
    (void)unused;
    CHECK("const N = 3\nlet s[0] = 0\n"
          "for i in 1..N\n let s[i] = s[i - 1] + i^2, d[i] = if(i > 1, d[i - 1], 1)*2\n"
          " for j in i + 1..N\n  for m in 1..0\n   let never = nothing\n  end\n  let p[i, j] = 10*i + j\n end\nend",
          {"s[N]", 14}, {"d[3]", 8}, {"p[1, 3] + p[2, 3]", 36});
}

/* A wheel of radius 2 whose angle is x, with its centre at k x. */
static void bodies_answer_for_their_pose_and_points(void **unused)
{
    (void)unused;
    CHECK("body x(mass = 1, center = [k*x, 0, 2], rotation = roty(x))", {"center(x)[1]", 2}, {"origin(x)[3]", 2},
          {"rotation(x)[1, 3]", sin(0.5)}, {"velocity(x, [2, 0, 0])[1]", -6 + 3}, {"angvel(rotation(x))[2]", -1.5});
}

static void totals_mean_the_whole_model_wherever_they_stand(void **unused)
{
    (void)unused;
    CHECK("output E = energy(), power = energy()', slope = diff(energy(), x), sharp = abs(momentum()[1])\n"
          "for i in 1..2\n output P[i] = momentum()[1]\n body b[i](mass = i, center = [x, 0, 0])\nend\n"
          "potential k*x^2/2 + mass_center()[1]",
          {"E", 3.375 + 1}, {"power", -18 - 3 - 1.5}, {"slope", 3}, {"sharp", 4.5}, {"P[1]", -4.5}, {"P[2]", -4.5});
}

static void a_states_rate_may_be_used_before_it_is_given(void **unused)
{
    (void)unused;
    CHECK("state a, b, c, idle\noutput first = a', second = a'', none = idle', turn = angvel(rotz(b))[3]\n"
          "rate a = 2*b'\nrate b = 3*c'\nrate c = x",
          {"first", 3}, {"second", -9}, {"none", 0}, {"turn", 1.5}, {"a'", 3});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operators_bind_as_in_a_textbook),
        cmocka_unit_test(smooth_functions_are_the_c_librarys),
        cmocka_unit_test(piecewise_functions_take_the_right_piece),
        cmocka_unit_test(any_expression_has_rates_and_partial_derivatives),
        cmocka_unit_test(matrices_follow_linear_algebra),
        cmocka_unit_test(a_function_sees_the_names_of_its_definition),
        cmocka_unit_test(every_word_of_the_language_may_be_a_name),
        cmocka_unit_test(text_may_be_typed_in_many_ways),
        cmocka_unit_test(loops_include_both_ends_and_may_be_empty),
        cmocka_unit_test(bodies_answer_for_their_pose_and_points),
        cmocka_unit_test(totals_mean_the_whole_model_wherever_they_stand),
        cmocka_unit_test(a_states_rate_may_be_used_before_it_is_given),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
