/* Shortest decimals. The C library's strtod and printf, which are exact, are the independent route. */
#include "base/text.h"

#include <cmocka.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int significant_digits(const char *numeral)
{
    int count = 0, last_nonzero = 0;
    for (const char *c = numeral; *c && *c != 'e'; c++) {
        count += (*c >= '1' && *c <= '9') || (*c == '0' && count > 0);
        if (*c >= '1' && *c <= '9')
            last_nonzero = count;
    }
    return last_nonzero;
}

static void assert_shortest(double value)
{
    Text text = {0};
    text_add_number(&text, value);
    if (strtod(text.bytes, NULL) != value)
        fail_msg("%a is written as %s", value, text.bytes);
    int digits = significant_digits(text.bytes);
    char shorter[320];
    snprintf(shorter, sizeof shorter, "%.*g", digits - 1, value);
    if (isnormal(value) && fabs(value) < 1e15 && digits > 1 && strtod(shorter, NULL) == value)
        fail_msg("%s could be %s", text.bytes, shorter);
    text_free(&text);
}

static void random_doubles_read_back_and_are_shortest(void **state)
{
    (void)state;
    uint64_t bits = 1;
    for (int i = 0; i < 50000; i++) {
        bits ^= bits << 13;
        bits ^= bits >> 7;
        bits ^= bits << 17;
        double value = 0;
        memcpy(&value, &bits, sizeof value);
        if (isfinite(value))
            assert_shortest(value);
        assert_shortest(ldexp((double)(bits >> 11), -(int)(bits % 100)));
        assert_shortest((double)(bits % 100000) / 1000);
    }
}

static void powers_and_their_neighbours_read_back(void **state)
{
    (void)state;
    for (int exponent = -1074; exponent < 1024; exponent++) {
        double powers[] = {ldexp(1, exponent), pow(10, exponent % 308)};
        for (int i = 0; i < 2; i++) {
            assert_shortest(powers[i]);
            assert_shortest(nextafter(powers[i], 0));
            assert_shortest(-nextafter(powers[i], INFINITY));
        }
    }
}

static void numerals_are_laid_out_as_printf_does(void **state)
{
    (void)state;
    const char *numerals[] = {"0",     "1",        "-2.5",   "0.1",   "1200", "100000000000000",    "0.0001",
                              "1e-05", "1.25e-07", "1e-300", "1e+20", "9.81", "0.30000000000000004"};
    for (size_t i = 0; i < sizeof numerals / sizeof *numerals; i++) {
        Text text = {0};
        text_add_number(&text, strtod(numerals[i], NULL));
        assert_string_equal(text.bytes, numerals[i]);
        text_free(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_doubles_read_back_and_are_shortest),
        cmocka_unit_test(powers_and_their_neighbours_read_back),
        cmocka_unit_test(numerals_are_laid_out_as_printf_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
