/* The shortest decimal that reads back to a double, quickly: a long run writes tens of millions.
 *
 * A double is m 2^e, and every number strictly between (m - 1/2) 2^e and (m + 1/2) 2^e reads back to it. Scale both
 * ends by 10^k, exactly, to integers of 18 or 19 digits; then drop digits while an integer remains between them. */
#include "base/number.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

enum {
    FRACTION_BITS = 52,
    EXPONENT_BIAS = 1023,
    FIVES_IN_A_LIMB = 27, /* 5^27 < 2^64 */
    MAX_LIMBS = 16,       /* for 2^55 5^325 */
    MAX_DIGITS = 20
};

__extension__ typedef unsigned __int128 Wide;

typedef struct Decimal {
    uint64_t digits;
    int exponent;
} Decimal;

static uint64_t power_of_five(int exponent)
{
    uint64_t power = 1;
    for (uint64_t square = 5; exponent > 0; exponent /= 2, square *= square)
        power *= exponent % 2 ? square : 1;
    return power;
}

/* Each x becomes floor(x 5^fives / 2^shift), which fits 64 bits. */
static void scale(uint64_t x[3], int fives, int shift)
{
    uint64_t limbs[3][MAX_LIMBS] = {{x[0]}, {x[1]}, {x[2]}};
    for (int count = 1; fives > 0; fives -= FIVES_IN_A_LIMB, count++) {
        uint64_t factor = power_of_five(fives < FIVES_IN_A_LIMB ? fives : FIVES_IN_A_LIMB);
        for (int i = 0; i < 3; i++) {
            Wide carry = 0;
            for (int j = 0; j < count; j++) {
                carry += (Wide)limbs[i][j] * factor;
                limbs[i][j] = (uint64_t)carry;
                carry >>= 64;
            }
            limbs[i][count] = (uint64_t)carry;
        }
    }
    for (int i = 0; i < 3; i++) {
        Wide pair = (Wide)limbs[i][shift / 64 + 1] << 64 | limbs[i][shift / 64];
        x[i] = (uint64_t)(pair >> shift % 64);
    }
}

/* False for what is rare and needs more care: subnormal numbers, those from about 1e15 on, where an end of the
 * interval can itself be an integer, and those that are not finite. */
static bool find_shortest(double size, Decimal *decimal)
{
    uint64_t bits = 0;
    memcpy(&bits, &size, sizeof bits);
    int power = (int)(bits >> FRACTION_BITS) - EXPONENT_BIAS;
    int k = 17 - (int)floor(power * (M_LN2 / M_LN10));
    int shift = 2 + FRACTION_BITS - power - k;
    if (power == -EXPONENT_BIAS || k < 0 || shift < 2)
        return false;

    uint64_t one = UINT64_C(1) << FRACTION_BITS;
    uint64_t m = one | (bits & (one - 1));
    uint64_t x[3] = {4 * m - (m == one ? 1 : 2), 4 * m, 4 * m + 2}; /* doubles are denser below a power of two */
    scale(x, k, shift);

    uint64_t below = x[0], digits = x[1], highest = x[2], dropped = 0;
    for (; below / 10 < highest / 10; k--) {
        dropped = digits % 10;
        below /= 10;
        digits /= 10;
        highest /= 10;
    }
    digits += digits == below || (dropped >= 5 && digits < highest);
    *decimal = (Decimal){digits, -k};
    return true;
}

static char *put(char *at, const char *bytes, int count)
{
    memcpy(at, bytes, (size_t)count);
    return at + count;
}

/* As %g lays it out. */
static char *lay_out(char *at, Decimal decimal)
{
    static const char zeros[] = "0000000000000000";
    char buffer[MAX_DIGITS];
    int count = 0;
    do
        buffer[MAX_DIGITS - ++count] = (char)('0' + decimal.digits % 10);
    while (decimal.digits /= 10);
    const char *digits = buffer + MAX_DIGITS - count;

    int whole = count + decimal.exponent; /* digits before the point */
    if (whole >= count)
        return put(put(at, digits, count), zeros, whole - count);
    if (whole > 0)
        return put(put(put(at, digits, whole), ".", 1), digits + whole, count - whole);
    if (whole > -4)
        return put(put(put(at, "0.", 2), zeros, -whole), digits, count);

    at = put(put(put(put(at, digits, 1), ".", count > 1), digits + 1, count - 1), "e-", 2);
    int exponent = 1 - whole;
    if (exponent >= 100)
        *at++ = (char)('0' + exponent / 100);
    *at++ = (char)('0' + exponent / 10 % 10);
    *at++ = (char)('0' + exponent % 10);
    return at;
}

static NumberText shortest_by_trial(double value)
{
    for (int digits = 15; digits < 17; digits++) {
        NumberText number = number_rounded(value, digits);
        double again = 0;
        if (number_parse(number.text, strlen(number.text), &again) && again == value)
            return number;
    }
    return number_rounded(value, 17);
}

NumberText number_exact(double value)
{
    Decimal decimal = {0, 0};
    if (value != 0 && !find_shortest(fabs(value), &decimal))
        return shortest_by_trial(value);
    NumberText number;
    *lay_out(put(number.text, "-", signbit(value) != 0), decimal) = '\0';
    return number;
}
