#include "client/learnctl/trial.h"

#include "client/learnctl/show.h"
#include "daemon/learn/explain.h"
#include "daemon/learn/report.h"
#include "proto/frame.h"
#include "proto/pack.h"

#include <stdlib.h>

static const struct entrant {
    const char *title, *option, *word;
    unsigned count; /* the option's value, if it has no word */
} entrants[ENTRANTS] = {
    [ENTRANT_DEFAULT] = {"default", "rule", .word = "sgd"},
    [ENTRANT_LINEAR] = {"kernel=linear", "kernel", .word = "linear"},
    [ENTRANT_KACZMARZ] = {"rule=kaczmarz", "rule", .word = "kaczmarz"},
    [ENTRANT_BREGMAN] = {"rule=bregman", "rule", .word = "bregman"},
    [ENTRANT_HISTORY] = {"history=4", "history", .count = 4},
    [ENTRANT_LOG] = {"transform=log", "transform", .word = "log"},
};

struct report {
    struct buffer packed;
    msgpack_zone *zone;
    msgpack_object status;
};

struct trial {
    struct model *models[ENTRANTS]; /* the last is NULL where there can be no logarithm */
    struct report reports[ENTRANTS];
    struct workspace *work;
    msgpack_zone *zone;
    struct buffer packed;
    bool rose, fell; /* a label, from the one before */
};

/* Of what has been packed. It lasts until more is. */
static msgpack_object read_back(struct buffer *buffer, msgpack_zone *zone)
{
    struct text packed = buffer_text(buffer);
    struct error error;
    msgpack_object value;
    if (buffer->failed || !frame_decode(&packed, zone, &value, &error))
        needed(NULL);
    buffer_truncate(buffer, 0);
    return value;
}

static void pack_options(const struct entrant *entrant, const char *task, bool sparse,
                         struct buffer *out)
{
    pack_map(out, 3);
    pack_string(out, "task");
    pack_string(out, task);
    pack_string(out, "sparse");
    pack_bool(out, sparse);
    pack_string(out, entrant->option);
    if (entrant->word)
        pack_string(out, entrant->word);
    else
        pack_count(out, entrant->count);
}

struct trial *trial_new(const char *task, bool sparse, struct error *error)
{
    struct trial *trial = needed(calloc(1, sizeof *trial));
    trial->work = needed(workspace_new(simd_available(0)));
    trial->zone = needed(msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE));
    size_t count = strcmp(task, task_name(TASK_REGRESS)) == 0 ? ENTRANTS : ENTRANT_LOG;
    for (size_t i = 0; i < count; i++) {
        struct recipe recipe;
        pack_options(&entrants[i], task, sparse, &trial->packed);
        msgpack_object map = read_back(&trial->packed, trial->zone);
        if (!recipe_parse(&recipe, &map, error)) {
            trial_free(trial);
            return NULL;
        }
        trial->models[i] = needed(model_new(&recipe.options, &recipe.wiring));
    }
    return trial;
}

void trial_free(struct trial *trial)
{
    if (!trial)
        return;
    for (size_t i = 0; i < ENTRANTS; i++) {
        model_free(trial->models[i]);
        buffer_free(&trial->reports[i].packed);
        msgpack_zone_free(trial->reports[i].zone);
    }
    workspace_free(trial->work);
    msgpack_zone_free(trial->zone);
    buffer_free(&trial->packed);
    free(trial);
}

static bool teach(struct trial *trial, size_t entrant, const msgpack_object *x, msgpack_object y,
                  struct error *error)
{
    struct sample sample = {.x = x, .label = y, .weight = 1};
    struct prediction before;
    bool learnt = model_learn(trial->models[entrant], &sample, &before, trial->work, error);
    if (!learnt && error->code == ERROR_OUT_OF_MEMORY)
        needed(NULL);
    return learnt;
}

bool trial_learn(struct trial *trial, const msgpack_object *x, msgpack_object y,
                 struct error *error)
{
    const struct model *first = trial->models[ENTRANT_DEFAULT];
    double previous = first->state.seen > 0 ? first->score.state.last : NAN;
    for (size_t i = ENTRANT_DEFAULT + 1; i < ENTRANTS && trial->models[i]; i++)
        teach(trial, i, x, y, error);
    if (!teach(trial, ENTRANT_DEFAULT, x, y, error))
        return false;
    trial->rose |= first->score.state.last > previous;
    trial->fell |= first->score.state.last < previous;
    return true;
}

/* Classes are numbered as they arrive, so that covers them too. */
bool trial_labels_are_sorted(const struct trial *trial)
{
    return trial->rose != trial->fell;
}

struct scorecard trial_scorecard(struct trial *trial, size_t entrant)
{
    const struct model *model = trial->models[entrant];
    struct report *report = &trial->reports[entrant];
    size_t count = report_pack(model, &trial->packed);
    pack_map(&report->packed, count + 2);
    pack_string(&report->packed, "seen");
    pack_count(&report->packed, model->state.seen);
    buffer_append(&report->packed, needed_bytes(&trial->packed), trial->packed.size);
    pack_string(&report->packed, "overflow");
    pack_count(&report->packed, model->encoder.overflow);
    buffer_truncate(&trial->packed, 0);
    report->zone = needed(msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE));
    report->status = read_back(&report->packed, report->zone);
    return scorecard_read(entrants[entrant].title, &report->status);
}

/* Zeroes the largest, and describes it. NULL if none is left. */
static json_t *take_largest(struct trial *trial, const struct model *model, double *shares)
{
    uint32_t largest = 0;
    for (uint32_t slot = 1; slot < model->encoder.names.count; slot++)
        largest = shares[slot] > shares[largest] ? slot : largest;
    double share = shares[largest];
    if (!(share > 0))
        return NULL;
    shares[largest] = 0;
    slots_pack_name(&model->encoder.names, &model->classes, largest, &trial->packed);
    msgpack_object name = read_back(&trial->packed, trial->zone);
    return needed(json_pack("{so sf}", "feature", json_from_reply(&name), "share", share));
}

json_t *trial_influences(struct trial *trial, size_t entrant, size_t most)
{
    struct model *model = trial->models[entrant];
    uint32_t features = model->learner->features;
    double *shares = needed(calloc(features + 1, sizeof *shares));
    for (uint32_t step = 0; step < explain_importance_steps(model); step++)
        explain_importance_step(model, step, shares, trial->work);
    explain_importance_finish(model, shares);
    json_t *influences = needed(json_array()), *next;
    while (most-- > 0 && (next = take_largest(trial, model, shares)))
        json_array_append_new(influences, next);
    free(shares);
    return influences;
}
