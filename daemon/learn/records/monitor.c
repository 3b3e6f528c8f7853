#include "daemon/learn/records/monitor.h"

#include "daemon/learn/checkpoint.h"

enum {
    MINUTE = 60,
    HOUR = 60 * MINUTE,
    DAY = 24 * HOUR,
    USUAL_STUDY = 2 * DAY,
    FEWEST_STUDIED = 250,
    OFFSET_SAMPLES = 64,
    STANDARD_ERRORS = 6,
};

/* A span is as long as the longer of its two measures. Its bar is in tolerances. The last takes
 * every row at its word, or a fault that also moves a feature would never show. */
static const struct span {
    double seconds, samples, bar;
    bool is_wary;
} spans[MONITOR_SPANS] = {
    {MINUTE, 32, 3, true},
    {2 * HOUR, 48, 2, true},
    {8 * HOUR, 48, 1, true},
    {DAY, 96, 2, false},
};

/* How one label compares with the reference. */
struct finding {
    double error;  /* as a share of what was expected */
    double weight; /* 1, or less for a row unlike those studied, where the reference only guesses */
};

static void lower(struct monitor *monitor)
{
    monitor->state.alarm.shift = 0;
    memset(monitor->state.shifts, 0, sizeof monitor->state.shifts);
}

/* An old reference that has been wrong once would be so again. */
void monitor_clear(struct monitor *monitor)
{
    lower(monitor);
    if (monitor->state.has_studied)
        return;
    model_free(monitor->reference);
    monitor->reference = NULL;
}

void monitor_renew(struct monitor *monitor)
{
    lower(monitor);
    specimens_free(&monitor->specimens);
    monitor->state.has_studied = false;
    monitor->state.offset = monitor->state.weight = 0;
    monitor->state.count = monitor->state.seconds = 0;
}

static bool study(struct monitor *monitor, const struct model *model, const msgpack_object *row,
                  double label, struct workspace *work)
{
    double period = isnan(model->wiring->alarm_after) ? USUAL_STUDY : model->wiring->alarm_after;
    if (!specimens_offer(&monitor->specimens, row, label))
        return false;
    if (++monitor->state.count < FEWEST_STUDIED || monitor->state.seconds < period)
        return true;
    struct model *reference = specimens_teach(&monitor->specimens, &model->options, work);
    if (!reference)
        return false;
    struct alarm alarm = monitor->state.alarm;
    monitor_free(monitor);
    monitor->state.alarm = alarm;
    monitor->reference = reference;
    monitor->state.has_studied = true;
    return true;
}

/* Near zero, a share of the expected value would mean nothing, so the labels' spread stands in. */
static bool compare(struct model *reference, const msgpack_object *row, double label,
                    struct finding *finding, struct workspace *work, struct error *error)
{
    struct sample sample = {.x = row, .details = DETAIL_NOVELTY};
    struct prediction expected;
    if (!model_predict(reference, &sample, &expected, work, error))
        return false;
    bool is_plain = reference->options.transform == TRANSFORM_NONE;
    double size = greater(fabs(expected.value), is_plain ? model_label_scale(reference) : 0);
    finding->error = (label - expected.value) / greater(size, 1e-30);
    finding->weight = 1 / square(square(clamp(1.25 * expected.novelty, 1, 100)));
    return true;
}

/* Returns the error within bounds, so that a glitch counts for little. The noise is read off
 * successive differences, which a shift does not widen. */
static double calm(struct monitor *monitor, double error, double tolerance)
{
    double *noise = &monitor->state.noise, most = 2 * spans[0].bar * tolerance + 4 * *noise;
    error = clamp(error, -most, most);
    double step = fabs(error - monitor->state.previous) * sqrt(M_PI) / 2;
    *noise += (step + 1e-100 - *noise) / lesser(++monitor->state.judged, 4096);
    monitor->state.previous = error;
    return error;
}

static void judge(struct monitor *monitor, struct finding finding, double gap, double tolerance)
{
    double error = calm(monitor, finding.error, tolerance);
    /* An old reference at a new level is good only for what is sudden. */
    for (int i = 0; i < (monitor->state.has_studied ? MONITOR_SPANS : 1); i++) {
        double *shift = &monitor->state.shifts[i], rate = 1 / spans[i].samples;
        if (i > 0 || gap > 0) /* samples without times of their own may come all at once */
            rate = lesser(rate, gap / spans[i].seconds);
        *shift += (spans[i].is_wary ? finding.weight : 1) * rate * (error + 1e-100 - *shift);
        if (!spans[i].is_wary)
            monitor->state.unfamiliar +=
                rate * (1 + 1e-9 - finding.weight - monitor->state.unfamiliar);
        double chance = STANDARD_ERRORS * monitor->state.noise * sqrt(rate / 2);
        if (fabs(*shift) > greater(spans[i].bar * tolerance, chance) && rate > 0 &&
            monitor->state.alarm.shift == 0)
            monitor->state.alarm = (struct alarm){monitor->state.latest, *shift};
    }
}

/* Returns whether the offset is known, and has been taken off the error. */
static bool set_off(struct monitor *monitor, struct finding *finding)
{
    double *offset = &monitor->state.offset;
    if (monitor->state.weight >= OFFSET_SAMPLES) {
        finding->error = (finding->error - *offset) / greater(1 + *offset, 0.1);
        return true;
    }
    monitor->state.weight += finding->weight;
    *offset += (clamp(finding->error, -10, 10) - *offset) * finding->weight / monitor->state.weight;
    return false;
}

bool monitor_observe(struct monitor *monitor, const struct model *model, const msgpack_object *row,
                     double label, int64_t time, struct workspace *work)
{
    /* A stop is no time spent in study. */
    double gap = clamp(((double)time - (double)monitor->state.latest) / 1000, 0, 4 * HOUR);
    monitor->state.seconds += monitor->state.latest ? gap : 0;
    monitor->state.latest = time;
    struct finding finding;
    struct error error = {.code = ERROR_DIVERGED};
    if (monitor->reference && compare(monitor->reference, row, label, &finding, work, &error) &&
        (monitor->state.has_studied || set_off(monitor, &finding)))
        judge(monitor, finding, gap, model->wiring->alarm);
    return error.code != ERROR_OUT_OF_MEMORY &&
           (monitor->state.has_studied || study(monitor, model, row, label, work));
}

void monitor_archive(struct monitor *monitor, struct archive *archive)
{
    uint32_t frozen = monitor->reference != NULL;
    ARCHIVE(archive, monitor->state);
    specimens_archive(&monitor->specimens, archive);
    if (archive_count(archive, &frozen, 1) && frozen)
        checkpoint_archive_unwired(&monitor->reference, archive);
    if (archive_loading(archive) && frozen)
        archive_expect(archive, monitor->reference->options.task == TASK_REGRESS);
}

void monitor_free(struct monitor *monitor)
{
    model_free(monitor->reference);
    specimens_free(&monitor->specimens);
    *monitor = (struct monitor){0};
}
