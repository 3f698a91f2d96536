/* Errors, names, numbers and memory. Expected values are written out by hand. */
#include "base/draws.h"
#include "base/names.h"
#include "base/number.h"
#include "base/text.h"

#include <cmocka.h>
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void an_error_shows_its_line_with_a_caret_under_the_characters(void **state)
{
    (void)state;
    const char *text = "one\r\n\xCE\xB8\t= headng + 1\r\nthree";
    Source source = {.path = "m.pf", .text = text, .length = strlen(text)};
    pf_error error;
    assert_int_equal(FAIL_AT(&error, ((Place){&source, 10, 6}), "unknown name '%s'", "headng"), PF_BAD_INPUT);
    assert_string_equal(error.message, "m.pf:2:5: error: unknown name 'headng'\n"
                                       "    2 | \xCE\xB8 = headng + 1\n"
                                       "      |     ^~~~~~");
    assert_string_equal(error.file, "m.pf");
}

static void a_message_is_utf8_and_cannot_drive_a_terminal(void **state)
{
    (void)state;
    const char *text = "\x1B[2J \xC2\x9B \xB5 x caf\xE9";
    Source source = {.path = "caf\xE9.pf", .text = text, .length = strlen(text)};
    pf_error error;
    error_set(&error, PF_BAD_INPUT, (Place){&source, 10, 1}, "unknown '%s'", "a\x7F\xC2\x9B\xCE\xB8\xCE");
    assert_string_equal(error.message, "caf?.pf:1:10: error: unknown 'a  \xCE\xB8?'\n"
                                       "    1 |  [2J   ? x caf?\n"
                                       "      |          ^");
    assert_string_equal(error.file, source.path);

    char thetas[2 * sizeof error.message + 1] = {0};
    for (size_t i = 0; i < sizeof error.message; i++)
        memcpy(&thetas[2 * i], "\xCE\xB8", 3);
    error_set(&error, PF_BAD_INPUT, (Place){0}, "x%s", thetas);
    assert_string_equal(&error.message[sizeof error.message - 4], "\xCE\xB8?");
}

static void a_very_long_line_is_cut_around_the_caret(void **state)
{
    (void)state;
    char text[20001] = {0};
    memset(text, 'a', sizeof text - 1);
    text[10000] = '?';
    Source source = {.path = "m.pf", .text = text, .length = sizeof text - 1};
    pf_error error;
    error_set(&error, PF_BAD_INPUT, (Place){&source, 10000, 1}, "odd");
    const char *shown = strchr(error.message, '\n'), *under = strchr(shown + 1, '\n');
    assert_int_equal(error.column, 10001);
    assert_int_equal(strchr(shown, '?') - shown, strchr(under, '^') - under);
}

static void a_listing_joins_names_once_each_and_counts_those_without_room(void **state)
{
    (void)state;
    Listing listing = {0};
    const char *names[] = {"rod", "rod2", "rod", "od"};
    for (int i = 0; i < 4; i++)
        listing_add(&listing, names[i]);
    assert_string_equal(listing_text(&listing), "'rod', 'rod2' and 'od'");
    listing = (Listing){0};
    for (int i = 0; i < 1000; i++)
        listing_add(&listing, number_exact(1000 + i).text);
    assert_int_equal(listing.count + listing.left_out, 1000);
    assert_non_null(strstr(listing_text(&listing), " more"));
}

static void names_are_found_and_misspellings_guessed(void **state)
{
    (void)state;
    Arena arena = {0};
    NameTable table = {0};
    for (int i = 0; i < 500; i++)
        assert_true(names_put(&table, &arena, arena_printf(&arena, "q%d", i), i));
    assert_true(names_put(&table, &arena, "heading", 1000));
    assert_int_equal(names_find(&table, "q321"), 321);
    assert_int_equal(names_find(&table, "q500"), NAME_ABSENT);
    assert_string_equal(names_nearest(&table, "haeding"), "heading");
    assert_null(names_nearest(&table, "speed"));
    arena_free(&arena);
}

static void numbers_are_read_as_the_compiler_reads_them(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        double value;
    } good[] = {{"-.5", -.5},
                {"+1.", 1},
                {"1E-003", 1e-3},
                {"0.030000000000000000000001", 0.03},
                {"4.9e-324", 5e-324},
                {"00.10", 0.1},
                {"0e999999999999", 0},
                {"1.7976931348623157e308", DBL_MAX},
                {"9007199254740993.0001", 9007199254740994.0}};
    static const char *const bad[] = {"", ".", "1e", "1,5", "1.2.3", "0x10", "inf", "nan", "1e999", " 1", "--1"};
    double value = 0;
    for (size_t i = 0; i < sizeof good / sizeof *good; i++) {
        assert_true(number_parse(good[i].text, strlen(good[i].text), &value));
        assert_true(value == good[i].value);
    }
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_false(number_parse(bad[i], strlen(bad[i]), &value));
}

/* Odd numbers just past 2^53, over a power of two, lie halfway between doubles. */
static void long_numbers_round_as_the_c_library_does(void **state)
{
    (void)state;
    Draws draws = {1};
    for (int i = 0; i < 200000; i++) {
        unsigned long long digits = draw_bits(&draws) >> (i % 16);
        int places = i % 31;
        if (i % 2) {
            places %= 5;
            digits =
                (1ULL << 53 | (digits & UINT32_MAX) | 1) * (unsigned long long)pow(5, places) + (unsigned)(i % 3) - 1;
        }
        char text[64];
        (void)snprintf(text, sizeof text, "%llue-%d", digits, places);
        double value = 0;
        if (!number_parse(text, strlen(text), &value) || value != strtod(text, NULL))
            fail_msg("%s gave %a", text, value);
    }
}

static void an_arena_s_failure_sticks_and_text_grows(void **state)
{
    (void)state;
    Arena arena = {0};
    assert_null(arena_alloc(&arena, SIZE_MAX / 2, 8));
    assert_int_equal((uintptr_t)NEW(&arena, char, 3) % 32, 0);
    assert_int_equal(arena_status(&arena, NULL), PF_NO_MEMORY);
    arena_free(&arena);
    Text text = {0};
    text_printf(&text, "%1000d", 7);
    text_add(&text, "!");
    assert_string_equal(text.bytes + 998, " 7!");
    text_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_error_shows_its_line_with_a_caret_under_the_characters),
        cmocka_unit_test(a_message_is_utf8_and_cannot_drive_a_terminal),
        cmocka_unit_test(a_very_long_line_is_cut_around_the_caret),
        cmocka_unit_test(a_listing_joins_names_once_each_and_counts_those_without_room),
        cmocka_unit_test(names_are_found_and_misspellings_guessed),
        cmocka_unit_test(numbers_are_read_as_the_compiler_reads_them),
        cmocka_unit_test(long_numbers_round_as_the_c_library_does),
        cmocka_unit_test(an_arena_s_failure_sticks_and_text_grows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
