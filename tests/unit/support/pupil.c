#include "tests/unit/support/pupil.h"

#include "daemon/learn/checkpoint.h"
#include "daemon/learn/input/classes.h"
#include "daemon/learn/late.h"
#include "tests/unit/support/check.h"

#include <stdio.h>
#include <stdlib.h>

size_t target_count(void)
{
    size_t count = 0;
    while (simd_available(count))
        count++;
    return count;
}

static struct workspace *workspace_of(struct pupil pupil)
{
    static struct workspace *workspaces[8];
    if (!workspaces[pupil.target])
        workspaces[pupil.target] = workspace_new(simd_available(pupil.target));
    assert_non_null(workspaces[pupil.target]);
    return workspaces[pupil.target];
}

void target_spoil(size_t target)
{
    struct workspace *work = workspace_of((struct pupil){.target = target});
    void *by_position[] = {work->values,   work->z,        work->direction,
                           work->squashed, work->straight, work->trial_values};
    for (size_t i = 0; i < COUNT_OF(by_position); i++)
        memset(by_position[i], 0xff, 4096);
    memset(work->point, 0xff, sizeof *work - offsetof(struct workspace, point));
}

static void assert_accepted(bool accepted, const struct error *error)
{
    if (!accepted)
        print_error("%s: %s\n", error_word(error->code), error->message);
    assert_that(accepted);
}

struct example example_dense(uint32_t count, const double *values, double label)
{
    return example_sparse(count, NULL, values, label);
}

struct example example_sparse(uint32_t count, const uint32_t *features, const double *values,
                              double label)
{
    return (struct example){
        .count = count, .features = features, .values = values, .label = label, .weight = 1};
}

static msgpack_object string_of(const char *string)
{
    return (msgpack_object){MSGPACK_OBJECT_STR, {.str = {(uint32_t)strlen(string), string}}};
}

static msgpack_object number_of(double number)
{
    return (msgpack_object){MSGPACK_OBJECT_FLOAT64, {.f64 = number}};
}

static msgpack_object count_of(uint32_t count)
{
    return (msgpack_object){MSGPACK_OBJECT_POSITIVE_INTEGER, {.u64 = count}};
}

/* A sum of kernels is put in `terms`. */
static msgpack_object option_value(char *word, msgpack_object *terms)
{
    char *end;
    double number = strtod(word, &end);
    if (*end == '\0')
        return number_of(number);
    if (strcmp(word, "true") == 0 || strcmp(word, "false") == 0)
        return (msgpack_object){MSGPACK_OBJECT_BOOLEAN, {.boolean = word[0] == 't'}};
    if (!strchr(word, '+'))
        return string_of(word);
    uint32_t count = 0;
    while (word)
        terms[count++] = string_of(strsep(&word, "+"));
    return (msgpack_object){MSGPACK_OBJECT_ARRAY, {.array = {count, terms}}};
}

static struct options options_of(char *words)
{
    msgpack_object_kv pairs[32];
    msgpack_object terms[8], map = {MSGPACK_OBJECT_MAP, {.map = {0, pairs}}};
    for (char *word = strtok_r(words, " ", &words); word; word = strtok_r(NULL, " ", &words)) {
        msgpack_object key = string_of(strsep(&word, "="));
        pairs[map.via.map.size++] = (msgpack_object_kv){key, option_value(word, terms)};
    }
    struct recipe recipe;
    struct error error;
    assert_accepted(recipe_parse(&recipe, &map, &error), &error);
    return recipe.options;
}

struct pupil pupil_new(size_t target, const char *format, ...)
{
    char words[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words, sizeof words, format, arguments);
    va_end(arguments);
    check_case("%s, on %s", words, simd_available(target)->name);
    struct options options = options_of(words);
    struct pupil pupil = {model_new(&options, &no_wiring), target};
    assert_non_null(pupil.model);
    return pupil;
}

void pupil_free(struct pupil pupil)
{
    model_free(pupil.model);
}

static msgpack_object map_of(struct example example)
{
    static msgpack_object_kv pairs[WIDEST_EXAMPLE + 1];
    uint32_t count = example.count;
    for (uint32_t i = 0; i < count; i++)
        pairs[i] = (msgpack_object_kv){count_of(example.features[i]), number_of(example.values[i])};
    if (example.category)
        pairs[count++] = (msgpack_object_kv){string_of("category"), string_of(example.category)};
    return (msgpack_object){MSGPACK_OBJECT_MAP, {.map = {count, pairs}}};
}

static msgpack_object array_of(struct example example)
{
    static msgpack_object items[WIDEST_EXAMPLE];
    for (uint32_t i = 0; i < example.count; i++)
        items[i] = number_of(example.values[i]);
    return (msgpack_object){MSGPACK_OBJECT_ARRAY, {.array = {example.count, items}}};
}

static const char *floats_of(struct example example)
{
    static float floats[WIDEST_EXAMPLE];
    for (uint32_t i = 0; i < example.count; i++)
        floats[i] = (float)example.values[i];
    return (const char *)floats;
}

/* Good until the next call. */
static struct sample sample_of(struct example example)
{
    static msgpack_object x;
    if (example.packed)
        x = count_of(example.count);
    else
        x = example.features ? map_of(example) : array_of(example);
    return (struct sample){.x = &x,
                           .packed = example.packed ? floats_of(example) : NULL,
                           .label = number_of(example.label),
                           .weight = example.weight};
}

/* The model numbers classes by arrival; the first `known` of them took part in the prediction. */
static struct forecast forecast_of(struct pupil pupil, struct prediction prediction, uint32_t known)
{
    if (pupil.model->options.task == TASK_REGRESS)
        return (struct forecast){.value = prediction.value};
    struct forecast forecast = {.value = -1};
    for (uint32_t label = 0; label < MOST_CLASSES; label++) {
        msgpack_object name = count_of(label);
        struct error error;
        uint32_t number;
        assert_accepted(classes_find(&pupil.model->classes, &name, &number, &error), &error);
        if (number >= known)
            continue;
        forecast.probabilities[label] = workspace_of(pupil)->probabilities[number];
        if (number == prediction.class)
            forecast.value = label;
    }
    return forecast;
}

static bool learn(struct pupil pupil, struct example example, struct prediction *before,
                  struct error *error)
{
    struct sample sample = sample_of(example);
    return model_learn(pupil.model, &sample, before, workspace_of(pupil), error);
}

struct forecast pupil_learn(struct pupil pupil, struct example example)
{
    uint32_t known = pupil.model->classes.count;
    struct prediction before;
    struct error error;
    assert_accepted(learn(pupil, example, &before, &error), &error);
    return forecast_of(pupil, before, known);
}

bool pupil_try_learn(struct pupil pupil, struct example example, struct error *error)
{
    struct prediction before;
    return learn(pupil, example, &before, error);
}

struct forecast pupil_predict(struct pupil pupil, struct example example)
{
    struct sample sample = sample_of(example);
    struct prediction prediction;
    struct error error;
    assert_accepted(model_predict(pupil.model, &sample, &prediction, workspace_of(pupil), &error),
                    &error);
    return forecast_of(pupil, prediction, pupil.model->classes.count);
}

struct forecast pupil_keep(struct pupil pupil, uint32_t id, struct example example)
{
    struct workspace *work = workspace_of(pupil);
    struct sample sample = sample_of(example);
    msgpack_object key = count_of(id);
    struct prediction prediction;
    struct error error;
    sample.details = DETAIL_ALL;
    assert_accepted(model_predict(pupil.model, &sample, &prediction, work, &error) &&
                        late_keep(pupil.model, &key, &sample, &prediction, work, &error),
                    &error);
    return forecast_of(pupil, prediction, pupil.model->classes.count);
}

double pupil_label(struct pupil pupil, uint32_t id, double label)
{
    struct sample sample = {.label = number_of(label), .weight = 1};
    msgpack_object key = count_of(id);
    struct prediction scored = {0};
    struct error error;
    struct pending_row *row = late_find(pupil.model, &key, 0, &error);
    assert_accepted(
        row && late_learn(pupil.model, row, &sample, &scored, workspace_of(pupil), &error), &error);
    return forecast_of(pupil, scored, scored.classes).value;
}

double pupil_weight(struct pupil pupil, uint32_t output, uint32_t feature)
{
    char name[16];
    snprintf(name, sizeof name, "%u", feature);
    uint32_t slot = names_find(&pupil.model->encoder.names, text_of(name));
    return slot == NO_NAME ? 0 : model_weight(pupil.model, output, slot);
}

double pupil_bias(struct pupil pupil, uint32_t output)
{
    return model_bias(pupil.model, output);
}

struct buffer pupil_save(struct pupil pupil)
{
    struct buffer checkpoint = {0};
    assert_true(checkpoint_save(pupil.model, &checkpoint));
    return checkpoint;
}

size_t pupil_saved_size(struct pupil pupil)
{
    struct buffer checkpoint = pupil_save(pupil);
    size_t size = checkpoint.size;
    buffer_free(&checkpoint);
    return size;
}

bool pupil_saves_as(struct pupil pupil, const struct buffer *checkpoint)
{
    struct buffer own = pupil_save(pupil);
    bool same = text_equal(buffer_text(&own), buffer_text(checkpoint));
    buffer_free(&own);
    return same;
}

bool pupil_try_load(struct pupil *pupil, size_t target, struct text bytes, struct error *error)
{
    *pupil = (struct pupil){checkpoint_load(bytes, error), target};
    return pupil->model != NULL;
}

struct pupil pupil_copy(struct pupil pupil, size_t target)
{
    struct buffer checkpoint = pupil_save(pupil);
    struct pupil copy;
    struct error error;
    bool loaded = pupil_try_load(&copy, target, buffer_text(&checkpoint), &error);
    buffer_free(&checkpoint);
    assert_accepted(loaded, &error);
    return copy;
}
