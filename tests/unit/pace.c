/* When MQTT's acknowledgements hasten a commit, and when they wait for one. */
#include "daemon/mqtt/pace.h"
#include "daemon/mqtt/dial.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void owe(struct pace *pace, size_t count, uint64_t now)
{
    while (count-- > 0)
        pace_owe(pace, now, 7);
}

static void a_steady_stream_waits_a_minute_for_a_ride(void **state)
{
    struct pace pace = {0};
    (void)state;
    for (uint64_t now = 0; now < 60000; now += 5) {
        owe(&pace, 2, now);
        assert_false(pace_must_hasten(&pace, now + 4, false) || pace_has_ride(&pace, 7));
    }
    assert_true(pace_has_ride(&pace, 8));
    assert_true(pace_must_hasten(&pace, 60000, true));
    owe(&pace, DIAL_WINDOW / 2, 60000);
    assert_true(pace_must_hasten(&pace, 60000, false));
}

static void a_small_window_is_waited_out_once_a_second(void **state)
{
    struct pace pace = {0};
    uint64_t now = 0, silent_ms = 0;
    (void)state;
    for (; now < 10000; now++) {
        owe(&pace, 20, now);
        for (; !pace_must_hasten(&pace, now, false); now++)
            silent_ms++;
        pace.owed = 0;
    }
    assert_in_range(silent_ms, 9 * PACE_SILENCE_MS, 10 * PACE_SILENCE_MS);
}

static void a_lull_is_not_long_taken_for_a_window(void **state)
{
    struct pace pace = {0};
    (void)state;
    owe(&pace, 1, 0);
    assert_true(pace_must_hasten(&pace, PACE_SILENCE_MS, false));
    pace.owed = 0;
    owe(&pace, 2, 30);
    pace.owed = 0;
    owe(&pace, 1, 31);
    assert_false(pace_must_hasten(&pace, 31, false));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_steady_stream_waits_a_minute_for_a_ride),
        cmocka_unit_test(a_small_window_is_waited_out_once_a_second),
        cmocka_unit_test(a_lull_is_not_long_taken_for_a_window),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
