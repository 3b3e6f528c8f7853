/* Whatever a record holds must come back to the bit. */
#include "daemon/store/numbers.h"
#include "daemon/store/squeeze.h"
#include "proto/pack.h"
#include "tests/unit/support/chance.h"
#include "tests/unit/support/check.h"

#include <float.h>

static void assert_same(struct text actual, const struct buffer *expected)
{
    assert_int_equal(actual.size, expected->size);
    assert_memory_equal(actual.bytes, expected->bytes, actual.size);
}

static void check_split_and_merge(const struct buffer *journal)
{
    struct buffer split = {0}, merged = {0};
    numbers_split(buffer_text(journal), &split);
    assert_true(numbers_merge(buffer_text(&split), &merged));
    assert_same(buffer_text(&merged), journal);
    buffer_free(&split);
    buffer_free(&merged);
}

TEST(awkward_numbers_come_back)
{
    const double numbers[] = {0,      -0.0,    0.1,     0.1 + 0.2, -12.345,  1e-6,      1e-7,
                              0x1p53, -0x1p53, 9e15,    -9e15,     INFINITY, -INFINITY, NAN,
                              -NAN,   DBL_MAX, DBL_MIN, 5e-324,    1450.25};
    const uint64_t counts[] = {UINT64_MAX, 1ULL << 32, 1ULL << 63, INT64_MAX};
    struct chance chance = chance_seeded(1);
    struct buffer journal = {0};
    for (int i = 0; i < 3000; i++) {
        pack_number(&journal, numbers[chance_below(&chance, COUNT_OF(numbers))]);
        pack_count(&journal, counts[chance_below(&chance, COUNT_OF(counts))]);
    }
    check_split_and_merge(&journal);
    buffer_free(&journal);
}

TEST(any_bytes_come_back_and_any_may_be_merged)
{
    const uint8_t likely[] = {0xcb, 0xcf, 0, 1, 15, 0x40, 0x80, 0xff};
    struct chance chance = chance_seeded(2);
    struct buffer bytes = {0}, merged = {0};
    for (int round = 0; round < 20000; round++) {
        bytes.size = merged.size = 0;
        for (uint32_t size = 1 + chance_below(&chance, 40); size > 0; size--)
            buffer_append(&bytes, &likely[chance_below(&chance, sizeof likely)], 1);
        check_split_and_merge(&bytes);
        numbers_merge(buffer_text(&bytes), &merged);
        assert_in_range(merged.size, 0, 9 * bytes.size);
    }
    buffer_free(&bytes);
    buffer_free(&merged);
}

static void write_readings(struct buffer *journal, int count)
{
    struct chance chance = chance_seeded(3);
    for (int i = 0; i < count; i++) {
        pack_string(journal, "rpm");
        pack_number(journal, (145000 + chance_below(&chance, 3000)) / 100.0);
        pack_string(journal, "time");
        pack_count(journal, 1800000000000 + 1000 * (uint64_t)i);
    }
}

TEST(a_reading_takes_three_bytes_and_is_squeezed_once)
{
    struct record record = {.kind = RECORD_JOURNAL};
    struct buffer journal = {0}, room = {0};
    struct text content;
    write_readings(&record.data, 1000);
    write_readings(&journal, 1000);
    squeeze(&record);
    squeeze(&record);
    assert_in_range(record.data.size, 1000, 3000);
    assert_true(squeeze_open(&record, &room, &content, &(struct error){0}));
    assert_same(content, &journal);
    buffer_free(&record.data);
    buffer_free(&journal);
    buffer_free(&room);
}

TEST(noise_is_left_as_it_is)
{
    struct chance chance = chance_seeded(4);
    struct record record = {.kind = RECORD_CHECKPOINT};
    while (record.data.size < 8000)
        buffer_append(&record.data, &(uint64_t){chance_bits(&chance)}, 8);
    squeeze(&record);
    assert_true(!record.squeezed && record.data.size == 8000);
    buffer_free(&record.data);
}

TEST(a_frame_that_claims_a_terabyte_is_given_no_memory)
{
    char frame[] = "\x28\xb5\x2f\xfd\xe0\0\0\0\0\0\1\0\0\1\0";
    struct record record = {.squeezed = true, .data = {frame, sizeof frame}};
    struct buffer room = {0};
    struct error error;
    assert_false(squeeze_open(&record, &room, &(struct text){0}, &error));
    assert_int_equal(error.code, ERROR_DAMAGED_MODEL);
    assert_int_equal(room.capacity, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(awkward_numbers_come_back),
        cmocka_unit_test(any_bytes_come_back_and_any_may_be_merged),
        cmocka_unit_test(a_reading_takes_three_bytes_and_is_squeezed_once),
        cmocka_unit_test(noise_is_left_as_it_is),
        cmocka_unit_test(a_frame_that_claims_a_terabyte_is_given_no_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
