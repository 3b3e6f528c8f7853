/* What `top` knows of the fleet: totals over every model, and the course of the worst. */
#pragma once

#include "client/learnctl/listing.h"

enum {
    SURVEY_MODELS = 250, /* more than a window shows, so that one may slip out of view and back */
    SURVEY_READINGS = 12,
};

struct totals {
    uint64_t models, seen, drifts;
    uint64_t verdicts[VERDICT_COUNT];
    double rate; /* samples a second; NaN until there have been two counts */
    int64_t at_ms;
};

struct course {
    struct summary summary;
    size_t count;
    struct reading {
        int64_t at_ms;
        uint64_t seen;
        double error;
    } readings[SURVEY_READINGS]; /* oldest first */
};

/* Zeroed at first. */
struct survey {
    struct totals totals;
    struct course *worst;
    size_t count;
    int64_t totals_due_ms, worst_due_ms;
};

/* Reads the worst anew, and the totals if they are due. A failure keeps what was known. */
bool survey_update(struct survey *survey, struct session *session);
void survey_free(struct survey *survey);

/* Samples a second over its last few readings, or NaN. */
double course_rate(const struct course *course);
