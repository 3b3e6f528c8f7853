#include "daemon/learn/watch/skew.h"

#include "daemon/learn/numeric.h"

enum { FEWEST = 500, MEMORY = 2000 };

#define CLEAR_LEAD 1.12

void skew_observe(struct skew *skew, double predicted, double label, double error)
{
    double log_error = fabs(log(clamp(predicted / label, 0.25, 4)));
    skew->count = (float)lesser(skew->count + 1, MEMORY);
    skew->error += (float)((lesser(error, 1e30) - skew->error) / skew->count);
    skew->log_error += (float)((log_error - skew->log_error) / skew->count);
    skew->log_label += (float)((log(label) - skew->log_label) / skew->count);
}

bool skew_favours_log(const struct skew *skew)
{
    return skew->count >= FEWEST &&
           skew->error > CLEAR_LEAD * skew->log_error * expf(skew->log_label);
}
