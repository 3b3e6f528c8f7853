/* Numbers in HTTP's replies must read back to the bit. */
#include "daemon/json/print.h"
#include "daemon/learn/random.h"
#include "tests/unit/support/check.h"

#include <stdlib.h>

static void check_spelling(double number, const char *expected)
{
    struct buffer out = {0};
    assert_true(print_decimal(&out, number));
    buffer_append(&out, "", 1);
    assert_true(strtod(out.bytes, NULL) == number);
    if (expected)
        assert_string_equal(out.bytes, expected);
    buffer_free(&out);
}

TEST(short_numbers_stay_short)
{
    check_spelling(0.9, "0.9");
    check_spelling(0, "0.0");
    check_spelling(-0.0, "-0.0");
    check_spelling(1e-4, "0.0001");
    check_spelling(-1200, "-1200.0");
    check_spelling(0.1 + 0.2, "0.30000000000000004");
}

TEST(numbers_of_every_size_read_back)
{
    uint64_t seed = 1;
    for (int exponent = -13; exponent < 43; exponent++)
        for (int i = 0; i < 5000; i++)
            check_spelling(ldexp((double)(random_bits(&seed) >> 11 | 1ULL << 52), exponent - 52),
                           NULL);
}

TEST(the_neighbours_of_powers_of_ten_read_back)
{
    for (int exponent = -3; exponent < 13; exponent++) {
        double below = pow(10, exponent), above = below;
        for (int i = 0; i < 100; i++) {
            check_spelling(below = nextafter(below, 0), NULL);
            check_spelling(above = nextafter(above, INFINITY), NULL);
        }
    }
}

TEST(extremes_are_left_to_the_library)
{
    struct buffer out = {0};
    assert_false(print_decimal(&out, -1e13) || print_decimal(&out, 9e-5));
    assert_int_equal(out.size, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_numbers_stay_short),
        cmocka_unit_test(numbers_of_every_size_read_back),
        cmocka_unit_test(the_neighbours_of_powers_of_ten_read_back),
        cmocka_unit_test(extremes_are_left_to_the_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
