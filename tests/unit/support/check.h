/* cmocka, and assertions that say which case of a table failed. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>

/* Names the case under way in any failure below. */
__attribute__((format(printf, 1, 2))) void check_case(const char *format, ...);

/* Fails the test unless low <= value <= high, which NaN never is. */
void check_between(const char *what, double value, double low, double high, const char *file,
                   int line);

#define assert_between(value, low, high) check_between(#value, value, low, high, __FILE__, __LINE__)
#define assert_at_most(value, high) assert_between(value, -INFINITY, high)
#define assert_at_least(value, low) assert_between(value, low, INFINITY)
#define assert_near(value, expected, margin) \
    assert_between(value, (expected) - (margin), (expected) + (margin))
#define assert_exactly(value, expected) assert_near(value, expected, 0)
#define assert_that(condition) assert_exactly((condition) != 0, 1)

/* The tolerance is relative for numbers above 1, and absolute below. */
#define assert_close(value, expected, tolerance) \
    assert_near(value, expected, (tolerance)*fmax(1, fabs(expected)))

/* Defines a test that needs no fixture. */
#define TEST(name) static void name(void **state __attribute__((unused)))
