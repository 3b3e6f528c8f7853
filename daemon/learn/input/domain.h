/* What is known of the values that a numeric label takes, and its logarithm. */
#pragma once

#include "daemon/learn/numeric.h"

#include <stdbool.h>

struct domain {
    double
        least; /* of the positive labels; zero until there is one, and moot after a negative one */
    uint32_t has_zero, has_negative;
};

static inline void domain_observe(struct domain *domain, double label)
{
    if (domain->has_negative || (label >= domain->least && domain->least > 0))
        return;
    if (label > 0)
        domain->least = label;
    domain->has_zero |= label == 0;
    domain->has_negative |= label < 0;
}

/* Zero counts as half of the least positive label: unlike adding 1, that suits any unit. */
static inline double domain_log(const struct domain *domain, double value)
{
    return value > 0 ? log(value) : domain->least > 0 ? log(domain->least) - M_LN2 : 0;
}

/* The inverse. Where there have been zeros, whatever is nearest to one is zero. */
static inline double domain_exp(const struct domain *domain, double logarithm)
{
    double value = exp(lesser(logarithm, 230));
    bool zero = domain->least == 0 || (domain->has_zero && value < M_SQRT1_2 * domain->least);
    return zero ? 0 : value;
}
