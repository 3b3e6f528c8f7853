#include "daemon/learn/challenge.h"

#include "daemon/learn/input/classes.h"
#include "daemon/learn/late.h"
#include "proto/frame.h"
#include "proto/value.h"

enum { FEWEST_FOR_VERDICT = 100, STANDARD_ERRORS = 3 };

bool challenge_keep(struct challenge *challenge, const msgpack_object *id, const msgpack_object *x,
                    int64_t time, struct workspace *work)
{
    struct sample sample = {.x = x, .time = time, .details = DETAIL_ALL};
    struct prediction prediction;
    struct error error;
    return (model_predict(challenge->challenger, &sample, &prediction, work, &error) &&
            late_keep(challenge->challenger, id, &sample, &prediction, work, &error)) ||
           error.code != ERROR_OUT_OF_MEMORY;
}

static bool take_over_row(struct challenge *challenge, const struct pending_row *row,
                          msgpack_zone zones[2], struct workspace *work, struct error *error)
{
    struct text packed_id = pending_part(row, PENDING_ID), packed = pending_part(row, PENDING_ROW);
    msgpack_object id, x;
    return frame_decode(&packed_id, &zones[0], &id, error) &&
           frame_decode(&packed, &zones[1], &x, error) &&
           (challenge_keep(challenge, &id, &x, row->time, work) || FAIL_MEMORY(error));
}

static bool take_over_rows(struct challenge *challenge, const struct pending *pending,
                           struct workspace *work, struct error *error)
{
    msgpack_zone zones[2];
    size_t made = 0;
    while (made < COUNT_OF(zones) && msgpack_zone_init(&zones[made], MSGPACK_ZONE_CHUNK_SIZE))
        made++;
    bool good = made == COUNT_OF(zones) || FAIL_MEMORY(error);
    for (const struct pending_row *row = pending->rows; row && good; row = row->hh.next)
        good = take_over_row(challenge, row, zones, work, error);
    while (made > 0)
        msgpack_zone_destroy(&zones[--made]);
    return good;
}

bool challenge_begin(struct model *champion, struct model *challenger, struct workspace *work,
                     struct error *error)
{
    if (challenger->options.task != champion->options.task)
        return FAIL(error, ERROR_BAD_OPTION, "a challenger must have the model's task, %s",
                    task_name(champion->options.task));
    struct challenge *challenge = heap_zeroed(sizeof *challenge);
    if (!challenge)
        return FAIL_MEMORY(error);
    challenge->challenger = challenger;
    if (!take_over_rows(challenge, &champion->pending, work, error)) {
        heap_free(challenge);
        return false;
    }
    challenge_end(champion);
    champion->challenge = challenge;
    return true;
}

void challenge_end(struct model *champion)
{
    if (champion->challenge)
        model_free(champion->challenge->challenger);
    heap_free(champion->challenge);
    champion->challenge = NULL;
}

double challenge_loss(const struct model *model, const struct sample *sample,
                      const struct prediction *before)
{
    double label = 0;
    uint32_t class = NO_NAME;
    if (model->options.task == TASK_REGRESS) {
        value_number(&sample->label, &label);
        return square(before->value - label);
    }
    classes_find(&model->classes, &sample->label, &class, &(struct error){0});
    return before->value != class;
}

static struct bout sum_of(struct bout a, struct bout b)
{
    return (struct bout){a.count + b.count, a.champion + b.champion, a.challenger + b.challenger,
                         a.squared_differences + b.squared_differences};
}

struct bout challenge_recent(const struct challenge *challenge)
{
    return sum_of(challenge->state.previous, challenge->state.current);
}

struct bout challenge_overall(const struct challenge *challenge)
{
    return sum_of(challenge->state.older, challenge_recent(challenge));
}

bool challenge_is_sound(const struct model *champion)
{
    const struct challenge *challenge = champion->challenge;
    const struct bout bouts[] = {challenge->state.older, challenge->state.previous,
                                 challenge->state.current};
    for (size_t i = 0; i < COUNT_OF(bouts); i++)
        if (!(bouts[i].count >= 0 && bouts[i].count < 0x1p53))
            return false;
    return challenge->challenger->options.task == champion->options.task;
}

static void compare(struct challenge *challenge, double champion, double challenger)
{
    struct bout one = {1, champion, challenger, square(champion - challenger)};
    challenge->state.current = sum_of(challenge->state.current, one);
    if (challenge->state.current.count < SCORE_WINDOW)
        return;
    challenge->state.older = sum_of(challenge->state.older, challenge->state.previous);
    challenge->state.previous = challenge->state.current;
    challenge->state.current = (struct bout){0};
}

static bool learn_late(struct model *model, const msgpack_object *id, struct sample *sample,
                       struct prediction *served, struct workspace *work, struct error *error)
{
    struct pending_row *row = late_find(model, id, sample->time, error);
    return row && late_learn(model, row, sample, served, work, error);
}

bool challenge_learn(struct challenge *challenge, const msgpack_object *id, struct sample *sample,
                     double champions_loss, struct workspace *work)
{
    struct model *model = challenge->challenger;
    struct prediction before;
    struct error error;
    if (id ? !learn_late(model, id, sample, &before, work, &error)
           : !model_learn(model, sample, &before, work, &error)) {
        challenge->state.refused++;
        return error.code != ERROR_OUT_OF_MEMORY;
    }
    if (sample->weight > 0)
        compare(challenge, champions_loss, challenge_loss(model, sample, &before));
    return true;
}

enum verdict challenge_verdict(const struct challenge *challenge)
{
    struct bout recent = challenge_recent(challenge);
    double lead = recent.champion - recent.challenger;
    double variance = recent.squared_differences - square(lead) / greater(recent.count, 1);
    if (recent.count < FEWEST_FOR_VERDICT || !(square(lead) > square(STANDARD_ERRORS) * variance))
        return VERDICT_OPEN;
    return lead > 0 ? VERDICT_BETTER : VERDICT_WORSE;
}
