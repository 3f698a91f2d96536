#include "kernel/sine.h"

#include "kernel/host.h"

#include <stdint.h>
#include <string.h>

#if HOST_X86
#include <immintrin.h>
#endif

typedef double Group __attribute__((vector_size(SINE_GROUP * sizeof(double))));
typedef uint64_t GroupBits __attribute__((vector_size(SINE_GROUP * sizeof(double))));

/* Three doubles hold pi/2 to 1e-49, which is ample up to here. libm takes larger angles, infinities and NaN. */
static const double LARGEST_FAST_ANGLE = 0x1p36;
static const double QUARTER_TURN[3] = {0x1.921fb54442d18p0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110};
static const double QUARTERS_IN_RADIAN = 0x1.45f306dc9c883p-1;

/* Adding it rounds to a whole number, and leaves that number in the low bits. */
static const double ROUNDER = 0x1.8p52;
static const uint64_t SIGN_BIT = UINT64_C(1) << 63;

#define ALL(x) ((Group){x, x, x, x})
#if HOST_X86
#define FMA(a, b, c) _mm256_fmadd_pd(a, b, c)
#define BY_SIGN(sign, set, clear) ((GroupBits)_mm256_blendv_pd((Group)(clear), (Group)(set), (Group)(sign)))
#define ALL_TRUE(mask) (_mm256_movemask_pd((Group)(mask)) == 15)
#else
#define FMA_AT(a, b, c, i) fma((a)[i], (b)[i], (c)[i])
#define FMA(a, b, c) ((Group){FMA_AT(a, b, c, 0), FMA_AT(a, b, c, 1), FMA_AT(a, b, c, 2), FMA_AT(a, b, c, 3)})
#define BY_SIGN(sign, set, clear) ((clear) ^ (((set) ^ (clear)) & -((sign) >> 63)))
#define ALL_TRUE(mask) ((mask)[0] & (mask)[1] & (mask)[2] & (mask)[3])
#endif

/* Minimax fits, by Remez's method, of S and C below on |r| <= pi/4. They leave errors of 0.03 and 0.001 ulp. */
static const double S[] = {-0x1.5555555555549p-3, 0x1.111111110f8a4p-7,   -0x1.a01a019c15b8dp-13,
                           0x1.71de357ab1e99p-19, -0x1.ae5e683ed97bbp-26, 0x1.5d938576e493fp-33};
static const double C[] = {0x1.555555555554cp-5,   -0x1.6c16c16c1521dp-10, 0x1.a01a019cbf1bdp-16,
                           -0x1.27e4f8127333bp-22, 0x1.1ee9f11c03c9cp-29,  -0x1.8fb110df75dcfp-37};

#define INLINED FUSING static inline __attribute__((always_inline))

/* x = k pi/2 + r + low, with |r| <= pi/4 and `low` the rounding error of r. */
typedef struct Reduced {
    Group r, low;
    GroupBits k; /* its low bits */
} Reduced;

INLINED Reduced reduce(Group x)
{
    Group rounded = FMA(x, ALL(QUARTERS_IN_RADIAN), ALL(ROUNDER));
    Group minus_k = ROUNDER - rounded;
    Group exact = FMA(minus_k, ALL(QUARTER_TURN[0]), x);
    Group second = minus_k * QUARTER_TURN[1];
    Group r = exact + second;
    Group low = (exact - r + second) + FMA(minus_k, ALL(QUARTER_TURN[1]), -second);
    return (Reduced){r, FMA(minus_k, ALL(QUARTER_TURN[2]), low), (GroupBits)rounded};
}

/* Summed in pairs, which shortens the wait. */
INLINED Group polynomial(const double coefficients[6], Group z, Group z2)
{
    Group low = FMA(z, ALL(coefficients[1]), ALL(coefficients[0]));
    Group middle = FMA(z, ALL(coefficients[3]), ALL(coefficients[2]));
    Group high = FMA(z, ALL(coefficients[5]), ALL(coefficients[4]));
    middle = FMA(z2, high, middle);
    return FMA(z2, middle, low);
}

/* With z = r^2,
 *
 *   sin(r + low) = r + r z S(z) + low (1 - z/2)
 *   cos(r + low) = 1 - z/2 + z^2 C(z) - r low
 *
 * and each quarter turn takes (sin, cos) to (cos, -sin). */
INLINED void evaluate(Reduced angle, double *sines, double *cosines)
{
    Group r = angle.r;
    Group z = r * r;
    Group z2 = z * z;
    Group minus_half_r = -0.5 * r;
    Group head = FMA(minus_half_r, r, ALL(1.0));
    Group tail = FMA(minus_half_r, r, 1.0 - head);
    tail = FMA(-r, angle.low, tail);
    Group s = polynomial(S, z, z2);
    Group c = polynomial(C, z, z2);
    GroupBits sine = (GroupBits)(r + FMA(r * z, s, angle.low * head));
    GroupBits cosine = (GroupBits)(head + FMA(z2, c, tail));

    GroupBits odd = angle.k << 63, half_turn = angle.k << 62 & SIGN_BIT;
    GroupBits turned_sine = BY_SIGN(odd, cosine, sine) ^ half_turn;
    GroupBits turned_cosine = BY_SIGN(odd, sine, cosine) ^ (half_turn ^ odd);
    memcpy(sines, &turned_sine, sizeof turned_sine);
    memcpy(cosines, &turned_cosine, sizeof turned_cosine);
}

/* Angles are often stored one by one just before, and a wider load would stall on them. */
INLINED Group load(const volatile double *angles)
{
    return (Group){angles[0], angles[1], angles[2], angles[3]};
}

INLINED bool are_fast(Group angles)
{
    return ALL_TRUE((Group)((GroupBits)angles & ~SIGN_BIT) <= LARGEST_FAST_ANGLE);
}

static void use_libm(double angle, double *sine, double *cosine)
{
    *sine = sin(angle);
    *cosine = cos(angle);
}

FUSING __attribute__((cold, noinline)) static void evaluate_with_care(double *angles, double *cosines, int count)
{
    for (int first = 0; first < count; first += SINE_GROUP) {
        Group group = load(&angles[first]);
        evaluate(reduce(group), &angles[first], &cosines[first]);
        for (int i = 0; i < SINE_GROUP; i++)
            if (!(fabs(group[i]) <= LARGEST_FAST_ANGLE))
                use_libm(group[i], &angles[first + i], &cosines[first + i]);
    }
}

FUSING static void evaluate_groups(double *angles, double *cosines, int count)
{
    for (int first = 0; first < count; first += SINE_GROUP) {
        Group group = load(&angles[first]);
        if (!are_fast(group)) {
            evaluate_with_care(&angles[first], &cosines[first], count - first);
            return;
        }
        evaluate(reduce(group), &angles[first], &cosines[first]);
    }
}

void sines_and_cosines(double *angles, double *cosines, int count)
{
    if (host_fuses()) {
        evaluate_groups(angles, cosines, count);
        return;
    }
    for (int i = 0; i < count; i++)
        use_libm(angles[i], &angles[i], &cosines[i]);
}
