#include "daemon/learn/scaler.h"

#include "daemon/learn/numeric.h"
#include "daemon/learn/tune.h"

enum { CENTRE, INVERSE, MEAN, BOUND, LEFT, SUM, SQUARES, PLANES };
enum { LONGEST_BLOCK = 512, LEAST_PATIENCE = 8, MOST_STRIKES = 32 };

/* How far the running centre or scale may stray, in scales, before it comes into force. */
#define TOLERANCE TUNE(tol, 0.05)
/* Values this close together, in scales, suggest that the scale is too wide. */
#define QUIET (1.0 / 32)

struct history {
    double count, m2; /* Welford's, without the block being gathered */
    double floor;     /* keeps a rare event within reach, though it adds little variance */
    double block;     /* the length of the block being gathered */
    double strikes, least_strike; /* successive values out of bounds, and the nearest of them */
    double anchor, quiet;         /* a value, and how many since have stayed close to it */
    double patience, backoff;     /* how long a quiet run it takes to narrow the scale */
};

/* One slot's running statistics, gathered from where they are kept. */
struct spread {
    struct history *history;
    double *mean;
    bool centred;
};

static double scale_of(struct spread spread)
{
    return greater(sqrt(spread.history->m2 / spread.history->count), spread.history->floor);
}

static void add_values(struct spread spread, double count, double sum, double squares)
{
    spread.history->count += count;
    double move = spread.centred ? sum / spread.history->count : 0;
    spread.history->m2 += greater(squares - sum * move, 0);
    *spread.mean += move;
}

/* Starts afresh from two different values. */
static void reseed(struct spread spread, double first, double second)
{
    struct history *history = spread.history;
    double gap = second - first;
    *history = (struct history){
        .count = spread.centred,
        .floor = fabs(gap) / (SCALER_REACH / 2),
        .anchor = spread.centred ? second : 0,
        .patience = LEAST_PATIENCE + history->backoff,
        .backoff = history->backoff,
    };
    *spread.mean = first;
    add_values(spread, 1, gap, square(gap));
}

/* A lone value out of bounds is a glitch, and counts as if at the bound. A run of them is real. */
static void widen_if_due(struct spread spread, double deviation, bool successive)
{
    struct history *history = spread.history;
    history->strikes = successive ? history->strikes + 1 : 1;
    if (history->strikes == 1 || fabs(deviation) < fabs(history->least_strike))
        history->least_strike = deviation;
    if (history->strikes < lesser(3 + history->count / 8, MOST_STRIKES))
        return;
    double strikes = history->strikes, least = history->least_strike;
    add_values(spread, strikes, strikes * least, strikes * square(least));
    history->patience = LEAST_PATIENCE + history->backoff;
    history->strikes = 0;
}

/* Undoes a glitch that got in: the first value, or a run. The sign is that values have long varied
 * within a sliver of the scale, and that most of the history lies there too. */
static bool narrow_if_due(struct spread spread, double value, double gathered)
{
    struct history *history = spread.history;
    double scale = scale_of(spread);
    if (fabs(value - history->anchor) > QUIET * scale) {
        history->patience += 4 * (history->quiet + gathered);
        history->anchor = spread.centred ? value : 0;
        history->quiet = 0;
        return false;
    }
    history->quiet += gathered;
    if (history->quiet < history->patience || value == history->anchor ||
        fabs(value - *spread.mean) > 0.45 * scale)
        return false;
    /* If the wide values come back, as when a machine is mostly off, be slower next time. */
    history->backoff = 8 * history->quiet;
    reseed(spread, history->anchor, value);
    return true;
}

/* Returns whether the scale was narrowed. */
static bool close_block(struct scaler *scaler, uint32_t slot, struct spread spread, double value)
{
    const struct scaling *scaling = &scaler->scaling;
    struct history *history = spread.history;
    double gathered = history->block - scaling->left[slot], deviation = value - *spread.mean;
    if (history->count == 0 && spread.centred) {
        history->count = 1;
        *spread.mean = value;
    } else if (scaling->bound[slot] == 0 && square(deviation) > 1e-200) {
        reseed(spread, *spread.mean, value);
    } else if (scaling->bound[slot] > 0) {
        add_values(spread, gathered, scaling->sum[slot], scaling->squares[slot]);
        if (fabs(deviation) > scaling->bound[slot])
            widen_if_due(spread, deviation, gathered == 1);
        else
            history->strikes = 0;
        return narrow_if_due(spread, value, gathered);
    }
    return false;
}

static bool bring_into_force(struct scaler *scaler, uint32_t slot, double scale,
                             struct rescale *change)
{
    const struct scaling *scaling = &scaler->scaling;
    double centre = scaling->mean[slot], inverse = scale > 0 ? 1 / scale : 0;
    if (scale == 0 && centre == 1 && scaler->kind == SCALER_CENTRED_BUT_FLAGS)
        centre = 0, inverse = 1;
    double old_centre = scaling->centre[slot], old_inverse = scaling->inverse[slot];
    change->gain = old_inverse > 0 ? inverse / old_inverse : 0;
    change->shift = (old_centre - centre) * inverse;
    if (inverse > 0 ? fabs(change->gain - 1) < TOLERANCE && fabs(change->shift) < TOLERANCE
                    : centre == old_centre)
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
    struct history *history = (struct history *)grid_row(&scaler->histories, 0) + slot;
    struct spread spread = {history, &scaling->mean[slot], scaler->kind != SCALER_UNCENTRED};
    change->narrowed = close_block(scaler, slot, spread, value);

    double scale = history->count > 0 ? scale_of(spread) : 0;
    history->block = scale > 0 ? clamp(floor(history->count / 8), 1, LONGEST_BLOCK) : LONGEST_BLOCK;
    scaling->left[slot] = history->block;
    scaling->sum[slot] = scaling->squares[slot] = 0;
    scaling->bound[slot] = SCALER_REACH * scale;
    return bring_into_force(scaler, slot, scale, change);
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
        .mean = grid_doubles(planes, MEAN),
        .bound = grid_doubles(planes, BOUND),
        .left = grid_doubles(planes, LEFT),
        .sum = grid_doubles(planes, SUM),
        .squares = grid_doubles(planes, SQUARES),
        .absent = scaler->kind == SCALER_UNCENTRED ? 0 : NAN,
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
