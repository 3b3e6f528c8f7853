/* Compiled once for each instruction set, which the Makefile names in a TARGET_ macro. */
#include "daemon/learn/simd/centres.h"
#include "daemon/learn/simd/embedding.h"
#include "daemon/learn/simd/linear.h"
#include "daemon/learn/simd/named.h"
#include "daemon/learn/simd/rows.h"

const struct simd TARGET_TABLE = {
    .name = TARGET_NAME,
    .widen = widen,
    .zero_missing = zero_missing,
    .standardise = standardise,
    .observe = observe,
    .squash = squash,
    .narrow = narrow,
    .dot = dot,
    .norm = norm,
    .descend = descend,
    .precondition = precondition,
    .active_reach = active_reach,
    .step_dual = step_dual,
    .dot_float = dot_float,
    .adagrad = adagrad,
    .dot_folded = dot_folded,
    .adagrad_folded = adagrad_folded,
    .expand = expand,
    .add_outer = add_outer,
    .step_logs = step_logs,
    .distances = distances,
    .coarse_distances = coarse_distances,
    .combine = combine,
    .combine_squares = combine_squares,
    .project = project,
    .mix = mix,
    .smallest = smallest,
    .learnt_kernel = learnt_kernel,
    .learnt_slopes = learnt_slopes,
    .pull = pull,
    .befriend = befriend,
    .add_exp = add_exp,
    .add_power = add_power,
    .add_spline = add_spline,
    .add_additive = add_additive,
};
