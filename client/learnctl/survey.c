#include "client/learnctl/survey.h"

#include "client/learnctl/show.h"
#include "proto/clock.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* Both questions take the daemon through every model. After each comes a rest of this many times
 * what it took, so a large fleet is asked less often. */
enum { REST_FACTOR = 40, SHORTEST_REST_MS = 1000, LONGEST_REST_MS = 60000 };

enum { READINGS_FOR_RATE = 5 };

static int64_t due_after(int64_t began_ms)
{
    int64_t now = clock_ms();
    return now + MIN(MAX(REST_FACTOR * (now - began_ms), SHORTEST_REST_MS), LONGEST_REST_MS);
}

/* A count falls when a model is restored or dropped, and then tells nothing. */
static double rate_between(struct reading earlier, struct reading later)
{
    if (earlier.at_ms == 0 || later.at_ms <= earlier.at_ms || later.seen < earlier.seen)
        return NAN;
    return 1000 * (double)(later.seen - earlier.seen) / (double)(later.at_ms - earlier.at_ms);
}

double course_rate(const struct course *course)
{
    const struct reading *end = course->readings + course->count;
    return rate_between(*(end - MIN(course->count, READINGS_FOR_RATE)), end[-1]);
}

static void add_page(struct totals *totals, msgpack_object_array page)
{
    for (uint32_t i = 0; i < page.size; i++) {
        struct summary summary = summary_read(&page.ptr[i]);
        totals->models++;
        totals->seen += summary.seen;
        totals->drifts += summary.drifts;
        totals->verdicts[summary.verdict]++;
    }
}

static bool count_all(struct survey *survey, struct session *session)
{
    struct listing listing = {.session = session};
    struct totals totals = {.at_ms = clock_ms()}, before = survey->totals;
    do {
        if (!listing_turn(&listing))
            return false;
        add_page(&totals, listing.page);
    } while (listing_goes_on(&listing));
    totals.rate = rate_between((struct reading){before.at_ms, before.seen, NAN},
                               (struct reading){totals.at_ms, totals.seen, NAN});
    survey->totals = totals;
    survey->totals_due_ms = due_after(totals.at_ms);
    return true;
}

static struct course continue_course(const struct survey *survey, struct summary summary,
                                     int64_t at_ms)
{
    struct course course = {0};
    for (size_t i = 0; i < survey->count; i++)
        if (strcmp(survey->worst[i].summary.name, summary.name) == 0)
            course = survey->worst[i];
    if (course.count == SURVEY_READINGS)
        memmove(course.readings, course.readings + 1, --course.count * sizeof *course.readings);
    course.readings[course.count++] = (struct reading){at_ms, summary.seen, summary.recent};
    course.summary = summary;
    return course;
}

static bool read_worst(struct survey *survey, struct session *session)
{
    struct listing listing = {.session = session, .worst_first = true, .limit = SURVEY_MODELS};
    int64_t began_ms = clock_ms();
    if (!listing_turn(&listing))
        return false;
    size_t count = MIN(listing.page.size, SURVEY_MODELS);
    struct course *worst = needed(calloc(SURVEY_MODELS, sizeof *worst));
    for (size_t i = 0; i < count; i++)
        worst[i] = continue_course(survey, summary_read(&listing.page.ptr[i]), began_ms);
    free(survey->worst);
    survey->worst = worst;
    survey->count = count;
    survey->worst_due_ms = due_after(began_ms);
    return true;
}

bool survey_update(struct survey *survey, struct session *session)
{
    return session_revive(session) &&
           (clock_ms() < survey->totals_due_ms || count_all(survey, session)) &&
           read_worst(survey, session);
}

void survey_free(struct survey *survey)
{
    free(survey->worst);
}
