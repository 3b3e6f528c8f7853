#include "daemon/learn/challenge.h"

#include "daemon/learn/input/classes.h"
#include "daemon/learn/receipt.h"
#include "proto/value.h"

enum { FEWEST_FOR_VERDICT = 100, STANDARD_ERRORS = 3 };

void challenge_keep(struct model *champion, struct pending_row *row, const msgpack_object *x,
                    struct workspace *work)
{
    struct challenge *challenge = champion->challenge;
    struct sample sample = {.x = x, .time = row->predicted.time, .details = DETAIL_ALL};
    struct prediction prediction;
    struct error error;
    if (!model_predict(challenge->challenger, &sample, &prediction, work, &error)) {
        challenge->starved |= error.code == ERROR_OUT_OF_MEMORY;
        return;
    }
    struct buffer receipt = {0};
    receipt_write(challenge->challenger, &sample, &prediction, work, &receipt);
    challenge->starved |=
        receipt.failed ||
        !pending_annotate(champion->pending, row, NOTE_CHALLENGERS_RECEIPT, buffer_text(&receipt));
    buffer_free(&receipt);
}

bool challenge_was_starved(struct model *champion)
{
    bool starved = champion->challenge && champion->challenge->starved;
    if (starved)
        champion->challenge->starved = false;
    return starved;
}

bool challenge_begin(struct model *champion, struct model *challenger, struct error *error)
{
    if (challenger->options.task != champion->options.task)
        return FAIL(error, ERROR_BAD_OPTION, "a challenger must have the model's task, %s",
                    task_name(champion->options.task));
    struct challenge *challenge = heap_zeroed(sizeof *challenge);
    if (!challenge)
        return FAIL_MEMORY(error);
    challenge->challenger = challenger;
    challenge_end(champion);
    champion->challenge = challenge;
    return true;
}

void challenge_end(struct model *champion)
{
    if (champion->challenge)
        model_free(champion->challenge->challenger);
    pending_dismiss(champion->pending);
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
    for (const struct pending_row *row = pending_first(champion->pending); row; row = row->next)
        if (!receipt_is_sound(challenge->challenger, pending_note(row, NOTE_CHALLENGERS_RECEIPT)))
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

static void note_refusal(struct challenge *challenge, const struct error *error)
{
    challenge->state.refused++;
    challenge->starved |= error->code == ERROR_OUT_OF_MEMORY;
}

void challenge_learn(struct challenge *challenge, struct sample *sample, double champions_loss,
                     struct workspace *work)
{
    struct prediction before;
    struct error error;
    if (!model_learn(challenge->challenger, sample, &before, work, &error))
        note_refusal(challenge, &error);
    else if (sample->weight > 0)
        compare(challenge, champions_loss, challenge_loss(challenge->challenger, sample, &before));
}

void challenge_learn_late(struct model *champion, const struct pending_row *row,
                          const struct sample *sample, const struct prediction *served,
                          struct workspace *work)
{
    struct challenge *challenge = champion->challenge;
    struct text receipt = pending_note(row, NOTE_CHALLENGERS_RECEIPT);
    struct sample own = {
        .x = sample->x, .label = sample->label, .weight = sample->weight, .time = sample->time};
    struct prediction before;
    struct error error;
    if (!receipt_learn(challenge->challenger, receipt, &own, &before, work, &error))
        note_refusal(challenge, &error);
    else if (own.weight > 0 && receipt.size > 0)
        compare(challenge, challenge_loss(champion, sample, served),
                challenge_loss(challenge->challenger, &own, &before));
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
