/* The steps of linear models. Where z is zero, none changes anything. */
#pragma once

#include "daemon/learn/simd/functions.h"

static double dot(const struct row *row, const double *by_slot, const double *z)
{
    const struct row r = *row;
    doubles sum = {0};
    EACH_VECTOR (i, r.count, DOUBLES)
        sum += gather_doubles(by_slot, r.slots, i) * DOUBLES_AT(z + i);
    return sum_doubles(sum);
}

/* Squared. */
static double norm(uint32_t count, const double *z)
{
    return dot(&(struct row){.count = count}, z, z);
}

/* Both tables move along the direction; `traces_by_slot` may be NULL. */
static void descend(const struct row *row, const double *direction, double *by_slot, double factor,
                    double *traces_by_slot, double trace_factor)
{
    const struct row r = *row;
    EACH_VECTOR (i, r.count, DOUBLES) {
        doubles along = DOUBLES_AT(direction + i);
        accumulate(by_slot, r.slots, i, factor * along);
        if (traces_by_slot)
            accumulate(traces_by_slot, r.slots, i, trace_factor * along);
    }
}

/* Gives a feature shorter steps the more has been seen of it: its pace follows 1 / sqrt(sum of z^2)
 * down to a floor, and is stored as how far it has slowed. Returns how far a unit step along
 * `direction` moves this row's prediction. */
static double precondition(const struct row *row, double *slowed_by_slot, const double *z,
                           double *direction)
{
    const struct row r = *row;
    doubles reach = {0};
    EACH_VECTOR (i, r.count, DOUBLES) {
        doubles value = DOUBLES_AT(z + i), slowed = gather_doubles(slowed_by_slot, r.slots, i);
        doubles pace = FIRST_PACE - slowed, paced = value * pace;
        doubles news = min_doubles(paced * paced, doubles_of(1));
        slowed += pace * news * (0.5 - 0.207 * news); /* 1 - 1 / sqrt(1 + news) */
        scatter_doubles(slowed_by_slot, r.slots, i,
                        min_doubles(slowed, doubles_of(FIRST_PACE - 1.0 / 64)));
        DOUBLES_AT(direction + i) = paced;
        reach += value * paced;
    }
    return sum_doubles(reach);
}

/* The same reach, counting only the features whose weight is not zero. */
static double active_reach(const struct row *row, const double *by_slot, const double *z,
                           const double *direction)
{
    const struct row r = *row;
    doubles reach = {0};
    EACH_VECTOR (i, r.count, DOUBLES)
        reach += where(gather_doubles(by_slot, r.slots, i) != 0,
                       DOUBLES_AT(z + i) * DOUBLES_AT(direction + i));
    return sum_doubles(reach);
}

/* v -= step * slope * direction, then w = soft(v, threshold), with v kept as w + slack.
 *
 * A self-tuned threshold is a test of significance: the slack is then counted in units of the
 * usual gradient, and a weight leaves zero once the gradient's sum outgrows its noise. */
static void step_dual(const struct row *row, const struct dual *dual, const double *z,
                      const double *direction, const struct dual_step *step)
{
    const struct row r = *row;
    const struct dual d = *dual;
    const struct dual_step s = *step;
    EACH_VECTOR (i, r.count, DOUBLES) {
        doubles value = DOUBLES_AT(z + i), paced = DOUBLES_AT(direction + i);
        doubles unit = doubles_of(1), bound = doubles_of(s.threshold);
        double_bits moves = paced != 0;
        if (d.noise) {
            /* The usual slope counts too, or a run of tiny ones would seem significant. */
            double power = (1 + s.surprise) / 2;
            doubles noise = gather_doubles(d.noise, r.slots, i) + power * value * value;
            scatter_doubles(d.noise, r.slots, i, noise);
            unit = s.step * s.usual_slope * (paced / value);
            bound *= unit * sqrt_doubles(noise);
        }
        doubles weight = gather_doubles(d.weights, r.slots, i);
        doubles slack = gather_doubles(d.slack, r.slots, i);
        doubles v = weight + unit * slack - s.step * s.slope * paced;
        doubles held = clip_doubles(v, bound);
        doubles passed = where(held != v, v - held);
        weight =
            choose_doubles(moves, choose_doubles(weight != 0, passed, s.entry * passed), weight);
        scatter_doubles(d.weights, r.slots, i, weight);
        scatter_doubles(d.slack, r.slots, i, choose_doubles(moves, held / unit, slack));
        if (d.traces) {
            doubles trace = gather_doubles(d.traces, r.slots, i) + s.trace_factor * paced;
            scatter_doubles(d.traces, r.slots, i, where(weight != 0, trace));
        }
    }
}
