/* Systems whose answer is known by construction, then disguised: by a random change of coordinates, a random mixing of
 * the rows that depends on the state, and random units for coordinates, time and rows. */
#include "base/draws.h"
#include "base/number.h"
#include "base/text.h"
#include "pfaff.h"

#include <cmocka.h>
#include <math.h>
#include <string.h>

enum { SYSTEMS_OF_EACH_KIND = 500 };

typedef struct Maker {
    Draws draws;
    Text text;
    int size;
    bool has_time;
} Maker;

static int pick(Maker *maker, int count)
{
    return (int)(draw_bits(&maker->draws) % (unsigned)count);
}

static NumberText coefficient(Maker *maker, double size)
{
    return number_rounded(size * draw_sizeable(&maker->draws), 3);
}

static double unit(Maker *maker)
{
    return pick(maker, 4) ? pow(10, 6 * draw_uniform(&maker->draws)) : 1;
}

/* Each function is smooth everywhere. */
static void add_term(Maker *maker, double size)
{
    static const char *const forms[][3] = {{"sin(", " + ", ")"},
                                           {"cos(", "*", ")"},
                                           {"(", "*", ")"},
                                           {"atan(", " - 2*", ")"},
                                           {"exp(sin(", ") + sin(", "))"},
                                           {"tanh(", " + ", ")"},
                                           {"sqrt(2 + ", "^2 + ", "^4)"},
                                           {"log(3 + ", "^2 + sin(", "))"}};
    const char *const *form = forms[pick(maker, sizeof forms / sizeof *forms)];
    NumberText factor = coefficient(maker, size);
    int first = pick(maker, maker->size) + 1;
    int second = pick(maker, maker->size + maker->has_time) + 1;
    text_printf(&maker->text, " + %s*%sx%d%sx%d%s", factor.text, form[0], first, form[1], second, form[2]);
}

/* x1, x2, ... are the coordinates in plain units, and then time; z1, z2, ... are a change of them. */
static void write_coordinates(Maker *maker)
{
    text_clear(&maker->text);
    bool starts_at_zero = pick(maker, 2);
    for (int i = 1; i <= maker->size; i++) {
        NumberText scale = number_rounded(unit(maker), 3);
        text_printf(&maker->text, "coord X%d\nlet x%d = %s*X%d\nkinetic x%d'^2\ninit X%d = %s/%s\n", i, i, scale.text,
                    i, i, i, coefficient(maker, starts_at_zero ? 0 : 0.5).text, scale.text);
    }
    text_printf(&maker->text, "let x%d = %s*t\n", maker->size + 1, number_rounded(unit(maker), 3).text);
    for (int i = 1; i <= maker->size; i++) {
        text_printf(&maker->text, "let z%d = x%d", i, i);
        add_term(maker, 0.15);
        add_term(maker, 0.15);
        text_printf(&maker->text, maker->has_time ? " + x%d/3\n" : " # no x%d\n", maker->size + 1);
    }
}

/* Mixes r1, r2, ... by a matrix that is near the identity, and so invertible. */
static void write_mixed_rows(Maker *maker, int rows)
{
    for (int i = 1; i <= rows; i++) {
        text_printf(&maker->text, "constraint %s*(0", number_rounded(unit(maker), 3).text);
        for (int k = 1; k <= rows; k++) {
            text_printf(&maker->text, " + (%d", 2 * (i == k));
            add_term(maker, 0.2);
            text_printf(&maker->text, ")*r%d", k);
        }
        text_add(&maker->text, ") = 0\n");
    }
}

static void expect_growth(Maker *maker, int first, int last)
{
    pf_error error = {0};
    pf_model *model = NULL;
    pf_workspace *workspace = NULL;
    pf_answer *answer = NULL;
    const char *json = NULL;
    if (pf_model_parse(maker->text.bytes, NULL, NULL, &model, &error) ||
        pf_workspace_new(model, PF_BACKEND_PORTABLE, &workspace, &error) || pf_start(workspace, &error) ||
        pf_holonomy(workspace, NULL, &answer, &error) || pf_answer_format(answer, PF_FORMAT_JSON, &json, &error))
        fail_msg("%s\n%s", maker->text.bytes, error.message);
    const pf_item *root = pf_answer_root(answer);
    const pf_item *growth = pf_item_get(root, "growth");
    bool is_right =
        strcmp(pf_item_string(pf_item_get(root, "verdict")), last > first ? "nonholonomic" : "holonomic") == 0 &&
        pf_item_number(pf_item_get(root, "complete")) == 1 && pf_item_count(growth) == last - first + 1;
    for (int k = 0; k < pf_item_count(growth); k++)
        is_right &= pf_item_number(pf_item_at(growth, k)) == first + k;
    if (!is_right)
        fail_msg("expected the growth %d to %d of\n%s\n%s", first, last, maker->text.bytes, json);
    pf_answer_free(answer);
    pf_workspace_free(workspace);
    pf_model_free(model);
}

static void mixed_gradients_are_holonomic(void **state)
{
    (void)state;
    Maker maker = {.draws = {5}};
    for (int trial = 0; trial < SYSTEMS_OF_EACH_KIND; trial++) {
        maker.size = 3 + pick(&maker, 4);
        maker.has_time = pick(&maker, 4) == 0;
        int rows = 1 + pick(&maker, maker.size - 2);
        write_coordinates(&maker);
        for (int k = 1; k <= rows; k++)
            text_printf(&maker.text, "let r%d = z%d'\n", k, k);
        write_mixed_rows(&maker, rows);
        int freedom = maker.size - rows + maker.has_time;
        expect_growth(&maker, freedom, freedom);
    }
    text_free(&maker.text);
}

/* z[k+1]' = z[k] z1' gains one direction at each level (Murray and Sastry). Coordinates past the chain are held. */
static void chained_forms_gain_one_direction_a_level(void **state)
{
    (void)state;
    Maker maker = {.draws = {6}};
    for (int trial = 0; trial < SYSTEMS_OF_EACH_KIND; trial++) {
        int chain = 3 + pick(&maker, 3);
        maker.size = chain + pick(&maker, 2);
        write_coordinates(&maker);
        for (int k = 3; k <= maker.size; k++)
            text_printf(&maker.text, "let r%d = z%d' - %d*z%d*z1'\n", k - 2, k, k <= chain, k - 1);
        write_mixed_rows(&maker, maker.size - 2);
        expect_growth(&maker, 2, chain);
    }
    text_free(&maker.text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mixed_gradients_are_holonomic),
        cmocka_unit_test(chained_forms_gain_one_direction_a_level),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
