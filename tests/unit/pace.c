/* When MQTT's acknowledgements hasten a commit, and when they wait for one. */
#include "daemon/mqtt/pace.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { SILENCE_MS = 20, MINUTE_MS = 60000 };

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
    owe(&pace, PACE_MOST_OWED, 60000);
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
        pace_settle(&pace, now);
    }
    assert_in_range(silent_ms, 9 * SILENCE_MS, 10 * SILENCE_MS);
}

static void a_lull_is_not_long_taken_for_a_window(void **state)
{
    struct pace pace = {0};
    (void)state;
    owe(&pace, 1, 0);
    assert_true(pace_must_hasten(&pace, SILENCE_MS, false));
    pace_settle(&pace, SILENCE_MS);
    owe(&pace, 2, 30);
    pace_settle(&pace, 30);
    owe(&pace, 1, 31);
    assert_false(pace_must_hasten(&pace, 31, false));
}

/* Of five minutes. The broker holds back what is beyond its window. */
static int commits_hastened(uint64_t period_ms, size_t window, size_t *most_held)
{
    struct pace pace = {.interval = MINUTE_MS};
    size_t held = 0;
    int hastened = 0;
    *most_held = 0;
    for (uint64_t now = 0; now < 5 * (uint64_t)MINUTE_MS; now++) {
        held += now % period_ms ? 0 : 400;
        for (; held > 0 && pace.owed < window; held--)
            owe(&pace, 1, now);
        bool hastens = pace_must_hasten(&pace, now, false);
        if (hastens || now % MINUTE_MS == MINUTE_MS - 1)
            pace_settle(&pace, now);
        hastened += hastens;
        *most_held = held > *most_held ? held : *most_held;
    }
    return hastened;
}

static void bursts_wait_for_a_raised_interval(void **state)
{
    size_t held;
    (void)state;
    assert_int_equal(commits_hastened(1000, SIZE_MAX, &held), 0);
    assert_int_equal(commits_hastened(10000, SIZE_MAX, &held), 1);
}

static void a_full_window_does_not_wait_for_it(void **state)
{
    size_t held;
    (void)state;
    assert_in_range(commits_hastened(1000, 20, &held), 5900, 6000);
    assert_in_range(held, 1, 1200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_steady_stream_waits_a_minute_for_a_ride),
        cmocka_unit_test(a_small_window_is_waited_out_once_a_second),
        cmocka_unit_test(a_lull_is_not_long_taken_for_a_window),
        cmocka_unit_test(bursts_wait_for_a_raised_interval),
        cmocka_unit_test(a_full_window_does_not_wait_for_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
