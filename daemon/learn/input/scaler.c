#include "daemon/learn/input/scaler.h"

enum { CENTRE, INVERSE, REACH, MEAN, BOUND, LEFT, SUM, SQUARES, PLANES };
enum { LONGEST_BLOCK = 512, LEAST_PATIENCE = 5, MOST_STRIKES = 32 };

/* Welford's. */
struct moments {
    double count, mean, m2;
};

struct history {
    struct moments all;     /* without the block being gathered */
    struct moments strikes; /* the latest values, if they are out of bounds */
    struct moments quiet;   /* the latest values reviewed, if they are close together */
    double total;           /* how many values, through all restarts */
    double block;           /* the length of the block being gathered */
    double floor;           /* keeps a rare event within bounds, though it adds little variance */
    double quiet_span, patience, backoff; /* in values: a quiet run, and what it must outlast */
    double moves;                         /* recent restarts at another level */
};

static struct history *history_of(const struct scaler *scaler, uint32_t slot)
{
    return (struct history *)grid_row(&scaler->histories, 0) + slot;
}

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

static double scale_of(const struct history *history)
{
    return history->all.count > 0
               ? greater(sqrt(history->all.m2 / history->all.count), history->floor)
               : 0;
}

static void restart(struct history *history, struct moments from)
{
    history->all = from;
    history->strikes = history->quiet = (struct moments){0};
    history->floor = 0;
    history->floor = scale_of(history) / (SCALER_BOUND / 4);
    history->quiet_span = 0;
    history->patience = LEAST_PATIENCE + history->backoff;
}

/* A run of values out of bounds is no glitch. They are taken for the new normal, unless the level
 * keeps moving: then the scale must span it all. */
static bool follow_strikes(struct history *history, double value, bool centred)
{
    struct moments *all = &history->all, *strikes = &history->strikes;
    add_value(strikes, value, centred);
    if (strikes->count < lesser(3 + all->count / 8, MOST_STRIKES))
        return false;
    history->moves = all->count > 1 << 14 ? 1 : history->moves + (all->count > MOST_STRIKES);
    if (history->moves <= 2) {
        restart(history, *strikes);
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
static bool follow_quiet(struct history *history, double value, double gathered, bool centred)
{
    double scale = scale_of(history);
    double sliver = scale / (history->all.count < 32 ? 4 : 32); /* little is lost while young */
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
        history->quiet.count < LEAST_PATIENCE || fabs(value - history->all.mean) > 0.45 * scale)
        return false;
    /* If the wide values come back, as when a machine is mostly off, be slower next time. */
    history->backoff = 8 * history->quiet_span;
    restart(history, history->quiet);
    return true;
}

/* How much of the bound a value that many times beyond it counts for. One value must not swamp a
 * few, and a recurring sentinel such as -9999 must not inflate the scale without end. */
static double weight_of_strike(const struct scaler *scaler, const struct history *history,
                               double times)
{
    double most = scaler->of_features && times > 16 ? 0.25 : 1;
    return lesser(most, 2.5 * sqrt(history->all.count) / SCALER_BOUND);
}

/* `value` is the block's last. Returns whether the statistics were started afresh. */
static bool close_block(struct scaler *scaler, uint32_t slot, double value)
{
    const struct scaling *scaling = &scaler->scaling;
    struct history *history = history_of(scaler, slot);
    bool centred = scaler->centred;
    double gathered = history->block - scaling->left[slot], bound = scaling->bound[slot];
    double deviation = value - history->all.mean;
    history->total += gathered;
    if (bound == 0) { /* every value so far was the same, and they count as one */
        struct moments both = {centred && history->total > 1, history->all.mean, 0};
        add_value(&both, value, centred);
        if (history->total > 1 && !(both.m2 > 1e-200))
            return false;
        restart(history, both);
        return history->total > 1;
    }
    bool strike = fabs(deviation) > bound;
    double excess = strike * copysign(bound, deviation); /* as the block counted it */
    double kept = weight_of_strike(scaler, history, fabs(deviation) / bound);
    add_sums(&history->all, gathered, scaling->sum[slot] - (1 - kept) * excess,
             scaling->squares[slot] - (1 - square(kept)) * square(excess), centred);
    if (!strike || gathered > 1)
        history->strikes = (struct moments){0};
    return strike ? follow_strikes(history, value, centred)
                  : follow_quiet(history, value, gathered, centred);
}

static bool bring_into_force(struct scaler *scaler, uint32_t slot, double scale,
                             struct rescale *change)
{
    const struct scaling *scaling = &scaler->scaling;
    double centre = scaling->mean[slot], inverse = scale > 0 ? 1 / scale : 0;
    if (scale == 0 && centre == 1 && scaler->of_features && scaler->centred)
        centre = 0, inverse = 1;
    double old_centre = scaling->centre[slot], old_inverse = scaling->inverse[slot];
    change->gain = old_inverse > 0 ? inverse / old_inverse : 0;
    change->shift = (old_centre - centre) * inverse;
    /* How far the running centre or scale may stray, in scales, before it comes into force. */
    double tolerance =
        scaler->reluctant && history_of(scaler, slot)->all.count > 1000 ? 0.25 : 0.05;
    if (!change->restarted &&
        (inverse > 0 ? fabs(change->gain - 1) < tolerance && fabs(change->shift) < tolerance
                     : centre == old_centre))
        return false;
    scaling->centre[slot] = centre;
    scaling->inverse[slot] = inverse;
    return true;
}

bool scaler_review(struct scaler *scaler, uint32_t slot, double value, struct rescale *change)
{
    const struct scaling *scaling = &scaler->scaling;
    if (isnan(value) || value == scaling->absent ||
        (scaling->left[slot] > 0 && fabs(value - scaling->mean[slot]) <= scaling->bound[slot]))
        return false;
    struct history *history = history_of(scaler, slot);
    change->restarted = close_block(scaler, slot, value);

    double scale = scale_of(history), count = history->all.count;
    history->block = scale > 0 ? clamp(floor(count / 8), 1, LONGEST_BLOCK) : LONGEST_BLOCK;
    scaling->left[slot] = history->block;
    scaling->sum[slot] = scaling->squares[slot] = 0;
    scaling->mean[slot] = history->all.mean;
    scaling->bound[slot] = SCALER_BOUND * scale;
    /* A scale that rests on a few values may be far too small. */
    scaling->reach[slot] = lesser(1.5 + count * 0.5, scaler->farthest);
    return bring_into_force(scaler, slot, scale, change);
}

double scaler_count(const struct scaler *scaler, uint32_t slot)
{
    const struct history *history = history_of(scaler, slot);
    return history->total + history->block - scaler->scaling.left[slot];
}

bool scaler_reserve(struct scaler *scaler, uint32_t slots)
{
    struct grid *planes = &scaler->planes;
    if (!grid_reserve(&scaler->histories, 1, slots * sizeof(struct history)) ||
        !grid_reserve(planes, PLANES, (slots + 1) * sizeof(double)))
        return false;
    scaler->scaling = (struct scaling){
        .centre = grid_doubles(planes, CENTRE),
        .inverse = grid_doubles(planes, INVERSE),
        .reach = grid_doubles(planes, REACH),
        .mean = grid_doubles(planes, MEAN),
        .bound = grid_doubles(planes, BOUND),
        .left = grid_doubles(planes, LEFT),
        .sum = grid_doubles(planes, SUM),
        .squares = grid_doubles(planes, SQUARES),
        .absent = scaler->centred ? NAN : 0,
    };
    return true;
}

void scaler_archive(struct scaler *scaler, uint32_t slots, struct archive *archive)
{
    grid_archive(&scaler->planes, PLANES, slots * sizeof(double), archive);
    grid_archive(&scaler->histories, 1, slots * sizeof(struct history), archive);
}

void scaler_free(struct scaler *scaler)
{
    grid_free(&scaler->planes);
    grid_free(&scaler->histories);
}
