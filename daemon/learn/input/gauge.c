#include "daemon/learn/input/gauge.h"

enum { LONGEST_BLOCK = 512, LEAST_PATIENCE = 5, MOST_STRIKES = 32 };

/* `sum` and `squares` are of deviations from the mean, which stays zero unless `centred`. */
static void add_sums(struct moments *moments, double count, double sum, double squares,
                     bool centred)
{
    moments->count += count;
    double move = centred ? sum / moments->count : 0;
    moments->m2 += greater(squares - sum * move, 0);
    moments->mean += move;
}

static void add_value(struct moments *moments, double value, bool centred)
{
    if (moments->count == 0 && centred)
        moments->mean = value;
    add_sums(moments, 1, value - moments->mean, square(value - moments->mean), centred);
}

static double scale_of(const struct gauge *gauge)
{
    return gauge->all.count > 0
               ? greater(sqrt(gauge->all.m2 / gauge->all.count), gauge->history.floor)
               : 0;
}

static void restart(struct gauge *gauge, struct moments from)
{
    struct gauge_history *history = &gauge->history;
    gauge->all = from;
    history->strikes = history->quiet = (struct moments){0};
    history->floor = 0;
    history->floor = scale_of(gauge) / (SCALER_BOUND / 4);
    history->quiet_span = 0;
    history->patience = LEAST_PATIENCE + history->backoff;
}

/* A run of values out of bounds is no glitch. They are taken for the new normal, unless the level
 * keeps moving: then the scale must span it all. */
static bool follow_strikes(struct gauge *gauge, double value)
{
    struct gauge_history *history = &gauge->history;
    bool centred = gauge->centred;
    struct moments *all = &gauge->all, *strikes = &history->strikes;
    add_value(strikes, value, centred);
    if (strikes->count < lesser(3 + all->count / 8, MOST_STRIKES))
        return false;
    history->moves =
        all->count > 1 << 14 ? 1 : (uint16_t)(history->moves + (all->count > MOST_STRIKES));
    if (history->moves <= 2) {
        restart(gauge, *strikes);
        return true;
    }
    double gap = strikes->mean - all->mean;
    add_sums(all, strikes->count, strikes->count * gap, strikes->m2 + strikes->count * square(gap),
             centred);
    history->strikes = (struct moments){0};
    return false;
}

/* Undoes a glitch that got in, such as a first value. The sign is that values have long varied
 * within a sliver of the scale, and that most of the history lies there too. */
static bool follow_quiet(struct gauge *gauge, double value, float gathered)
{
    struct gauge_history *history = &gauge->history;
    bool centred = gauge->centred;
    double scale = scale_of(gauge);
    double sliver = scale / (gauge->all.count < 32 ? 4 : 32); /* little is lost while young */
    if (fabs(value - history->quiet.mean) > sliver) {
        history->patience += 4 * (history->quiet_span + gathered);
        history->quiet = (struct moments){0};
        history->quiet_span = 0;
        if (!centred)
            return false;
    }
    add_value(&history->quiet, value, centred);
    history->quiet_span += gathered;
    if (history->quiet_span < history->patience || history->quiet.m2 == 0 ||
        history->quiet.count < LEAST_PATIENCE || fabs(value - gauge->all.mean) > 0.45 * scale)
        return false;
    /* If the wide values come back, as when a machine is mostly off, be slower next time. */
    history->backoff = 8 * history->quiet_span;
    restart(gauge, history->quiet);
    return true;
}

/* How much of the bound a value that many times beyond it counts for. One value must not swamp a
 * few, and a recurring sentinel such as -9999 must not inflate the scale without end. */
static double weight_of_strike(const struct gauge *gauge, double times)
{
    double most = gauge->of_feature && times > 16 ? 0.25 : 1;
    return lesser(most, 2.5 * sqrt(gauge->all.count) / SCALER_BOUND);
}

/* `value` is the block's last. Returns whether the statistics were started afresh. */
static bool close_block(struct gauge *gauge, double value)
{
    struct gauge_history *history = &gauge->history;
    bool centred = gauge->centred;
    double gathered = history->block - gauge->now.left, bound = gauge->now.bound;
    double deviation = value - gauge->all.mean;
    history->total += gathered;
    if (bound == 0) { /* every value so far was the same, and they count as one */
        struct moments both = {centred && history->total > 1, gauge->all.mean, 0};
        add_value(&both, value, centred);
        if (history->total > 1 && !(both.m2 > 1e-200))
            return false;
        restart(gauge, both);
        return history->total > 1;
    }
    bool strike = fabs(deviation) > bound;
    double excess = strike * copysign(bound, deviation); /* as the block counted it */
    double kept = weight_of_strike(gauge, fabs(deviation) / bound);
    add_sums(&gauge->all, gathered, gauge->now.sum - (1 - kept) * excess,
             gauge->now.squares - (1 - square(kept)) * square(excess), centred);
    if (!strike || gathered > 1)
        history->strikes = (struct moments){0};
    return strike ? follow_strikes(gauge, value) : follow_quiet(gauge, value, (float)gathered);
}

static bool bring_into_force(struct gauge *gauge, double scale, struct rescale *change)
{
    double centre = gauge->all.mean, inverse = scale > 0 ? 1 / scale : 0;
    if (scale == 0 && centre == 1 && gauge->of_feature && gauge->centred)
        centre = 0, inverse = 1;
    double old_centre = gauge->now.centre, old_inverse = gauge->now.inverse;
    change->gain = old_inverse > 0 ? inverse / old_inverse : 0;
    change->shift = (old_centre - centre) * inverse;
    /* How far the running centre or scale may stray, in scales, before it comes into force. */
    double tolerance = gauge->reluctant && gauge->all.count > 1000 ? 0.25 : 0.05;
    if (!change->restarted &&
        (inverse > 0 ? fabs(change->gain - 1) < tolerance && fabs(change->shift) < tolerance
                     : centre == old_centre))
        return false;
    gauge->now.centre = centre;
    gauge->now.inverse = inverse;
    return true;
}

bool gauge_review(struct gauge *gauge, double value, struct rescale *change)
{
    struct gauge_history *history = &gauge->history;
    change->restarted = close_block(gauge, value);

    double scale = scale_of(gauge), count = gauge->all.count;
    history->block =
        scale > 0 && count < 8 * LONGEST_BLOCK ? (uint16_t)greater(count / 8, 1) : LONGEST_BLOCK;
    gauge->now.left = history->block;
    gauge->now.sum = gauge->now.squares = 0;
    gauge->now.bound = SCALER_BOUND * scale;
    /* A scale that rests on a few values may be far too small. */
    gauge->now.reach = lesser(1.5 + count * 0.5, gauge->farthest);
    return bring_into_force(gauge, scale, change);
}

void gauge_archive(struct gauge *gauge, struct archive *archive)
{
    ARCHIVE(archive, gauge->now);
    ARCHIVE(archive, gauge->all);
    ARCHIVE(archive, gauge->history);
}
