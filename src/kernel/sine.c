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
#define ALL_TRUE(mask) (_mm256_movemask_pd((Group)(mask)) == 15)
#else
#define FMA_AT(a, b, c, i) fma((a)[i], (b)[i], (c)[i])
#define FMA(a, b, c) ((Group){FMA_AT(a, b, c, 0), FMA_AT(a, b, c, 1), FMA_AT(a, b, c, 2), FMA_AT(a, b, c, 3)})
#define ALL_TRUE(mask) ((mask)[0] & (mask)[1] & (mask)[2] & (mask)[3])
#endif

/* x = k pi/2 + r + low, with |r| <= pi/4 and `low` the rounding error of r. With z = r^2, Taylor's series give
 *
 *   sin(r + low) = r + r z S(z) + low (1 - z/2)
 *   cos(r + low) = 1 - z/2 + z^2 C(z) - r low
 *
 * and the terms left out are under 0.02 ulp. The polynomials are summed in pairs, which shortens the wait. */
FUSING static inline void evaluate_group(const Group *angle, Group *sine, Group *cosine)
{
    Group rounded = FMA(*angle, ALL(QUARTERS_IN_RADIAN), ALL(ROUNDER));
    Group minus_k = ROUNDER - rounded;
    Group exact = FMA(minus_k, ALL(QUARTER_TURN[0]), *angle);
    Group second = minus_k * QUARTER_TURN[1];
    Group r = exact + second;
    Group low = (exact - r + second) + FMA(minus_k, ALL(QUARTER_TURN[1]), -second);
    low = FMA(minus_k, ALL(QUARTER_TURN[2]), low);

    Group z = r * r;
    Group z2 = z * z;
    Group z4 = z2 * z2;
    Group s01 = FMA(z, ALL(1.0 / 120), ALL(-1.0 / 6));
    Group s23 = FMA(z, ALL(1.0 / 362880), ALL(-1.0 / 5040));
    Group s45 = FMA(z, ALL(1.0 / 6227020800), ALL(-1.0 / 39916800));
    Group s67 = FMA(z, ALL(1.0 / 355687428096000), ALL(-1.0 / 1307674368000));
    Group s03 = FMA(z2, s23, s01);
    Group s47 = FMA(z2, s67, s45);
    Group s = FMA(z4, s47, s03);
    Group c01 = FMA(z, ALL(-1.0 / 720), ALL(1.0 / 24));
    Group c23 = FMA(z, ALL(-1.0 / 3628800), ALL(1.0 / 40320));
    Group c45 = FMA(z, ALL(-1.0 / 87178291200), ALL(1.0 / 479001600));
    Group c03 = FMA(z2, c23, c01);
    Group c46 = FMA(z2, ALL(1.0 / 20922789888000), c45);
    Group c = FMA(z4, c46, c03);

    Group minus_half_r = -0.5 * r;
    Group head = FMA(minus_half_r, r, ALL(1.0));
    Group tail = FMA(minus_half_r, r, 1.0 - head);
    tail = FMA(-r, low, tail);
    GroupBits near_sine = (GroupBits)(r + FMA(r * z, s, low * head));
    GroupBits near_cosine = (GroupBits)(head + FMA(z2, c, tail));

    /* Each quarter turn takes (sin, cos) to (cos, -sin). */
    GroupBits k = (GroupBits)rounded;
    GroupBits exchange = (near_sine ^ near_cosine) & -(k & 1);
    *sine = (Group)(near_sine ^ (k << 62 & SIGN_BIT) ^ exchange);
    *cosine = (Group)(near_cosine ^ ((k + 1) << 62 & SIGN_BIT) ^ exchange);
}

static void use_libm(double angle, double *sine, double *cosine)
{
    *sine = sin(angle);
    *cosine = cos(angle);
}

FUSING static void evaluate_groups(double *angles, double *cosines, int count)
{
    for (int first = 0; first < count; first += SINE_GROUP) {
        /* Angles are often stored one by one just before, and a wider load would stall on them. */
        const volatile double *stored = &angles[first];
        Group angle = {stored[0], stored[1], stored[2], stored[3]};
        Group sine;
        Group cosine;
        evaluate_group(&angle, &sine, &cosine);
        memcpy(&angles[first], &sine, sizeof sine);
        memcpy(&cosines[first], &cosine, sizeof cosine);
        GroupBits fast = (GroupBits)((Group)((GroupBits)angle & ~SIGN_BIT) <= LARGEST_FAST_ANGLE);
        if (__builtin_expect(ALL_TRUE(fast), 1))
            continue;
        for (int i = 0; i < SINE_GROUP; i++)
            if (!fast[i])
                use_libm(angle[i], &angles[first + i], &cosines[first + i]);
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
