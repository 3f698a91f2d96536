/* cmocka itself, and for clang's analyser the fact that a failed assertion does not return. */
#ifndef SUPPORT_ANALYZER_CMOCKA_H
#define SUPPORT_ANALYZER_CMOCKA_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include_next <cmocka.h>

#ifdef __clang_analyzer__
__attribute__((noreturn)) void analyzer_test_ends(void);

static inline void analyzer_assume(_Bool holds)
{
    if (!holds)
        analyzer_test_ends();
}

#undef assert_true
#undef assert_false
#undef assert_null
#undef assert_non_null
#undef assert_int_equal
#undef assert_int_not_equal
#undef fail
#define assert_true(value) analyzer_assume(value)
#define assert_false(value) analyzer_assume(!(value))
#define assert_null(pointer) analyzer_assume(!(pointer))
#define assert_non_null(pointer) analyzer_assume(pointer)
#define assert_int_equal(a, b) analyzer_assume((a) == (b))
#define assert_int_not_equal(a, b) analyzer_assume((a) != (b))
#define fail() analyzer_test_ends()
#endif

#endif
