#include "daemon/learn/recipe.h"

#include "daemon/learn/input/classes.h"
#include "daemon/learn/records/condition.h"
#include "proto/heap.h"
#include "proto/pack.h"
#include "proto/value.h"

#include <stddef.h>

static const char *const tasks[] = {"regress", "classify", NULL};
static const char *const rules[] = {"sgd", "kaczmarz", "bregman", NULL};
static const char *const kernels[] = {"learnt",      "linear", "gaussian", "laplace", "polynomial",
                                      "exponential", "spline", "additive", NULL};
static const char *const losses[] = {"squared",  "huber", "quantile",    "epsilon",
                                     "logistic", "hinge", "exponential", NULL};

static const char *const transforms[] = {"none", "log", NULL};

const char *task_name(enum task task)
{
    return tasks[task];
}

const char *rule_name(enum rule rule)
{
    return rules[rule];
}

/* When an option has an effect. Giving one that has none is an error, since it would be ignored. */
enum scope {
    ALWAYS,
    WITH_REGRESS,
    WITH_CLASSIFY,
    WITH_STEP,
    WITH_SGD,
    WITH_KACZMARZ,
    WITH_BREGMAN,
    WITH_MEMORY,
    WITH_WIDTH,
    WITH_POLYNOMIAL,
    WITH_HUBER,
    WITH_EPSILON,
    WITH_QUANTILE,
};

static bool has_kernel(const struct options *options, unsigned set)
{
    for (size_t i = 0; i < options->kernel.count; i++)
        if (set & 1U << options->kernel.terms[i])
            return true;
    return false;
}

/* What `options` lack for that scope, or NULL. */
static const char *lacking(const struct options *options, int scope)
{
    const unsigned widthless = 1U << KERNEL_LEARNT | 1U << KERNEL_LINEAR | 1U << KERNEL_POLYNOMIAL;
    const struct {
        bool holds;
        const char *need;
    } scopes[] = {
        [ALWAYS] = {true, NULL},
        [WITH_REGRESS] = {options->task == TASK_REGRESS, "task regress"},
        [WITH_CLASSIFY] = {options->task == TASK_CLASSIFY, "task classify"},
        [WITH_STEP] = {!options_self_tuning(options), "a step"},
        [WITH_SGD] = {options->rule == RULE_SGD, "rule sgd"},
        [WITH_KACZMARZ] = {options->rule == RULE_KACZMARZ, "rule kaczmarz"},
        [WITH_BREGMAN] = {options->rule == RULE_BREGMAN, "rule bregman"},
        [WITH_MEMORY] = {!options_kernel_is(options, KERNEL_LINEAR) || options->replay > 0,
                         "replay, or a kernel other than linear"},
        [WITH_WIDTH] = {has_kernel(options, ~widthless),
                        "kernel gaussian, laplace, exponential, spline or additive"},
        [WITH_POLYNOMIAL] = {has_kernel(options, 1U << KERNEL_POLYNOMIAL), "kernel polynomial"},
        [WITH_HUBER] = {options->loss == LOSS_HUBER, "loss huber"},
        [WITH_EPSILON] = {options->loss == LOSS_EPSILON, "loss epsilon"},
        [WITH_QUANTILE] = {options->loss == LOSS_QUANTILE, "loss quantile"},
    };
    return scopes[scope].holds ? NULL : scopes[scope].need;
}

#define MEMBER(type, name) #name, offsetof(type, name), sizeof(((type *)0)->name)
#define FIELD(name) MEMBER(struct options, name)
#define WIRE(name) MEMBER(struct wiring, name)

static const struct option table[] = {
    {FIELD(task), OPTION_CHOICE, ALWAYS, 0, 0, tasks},
    {FIELD(rule), OPTION_CHOICE, ALWAYS, 0, 0, rules},
    {FIELD(kernel), OPTION_KERNELS, ALWAYS, 0, 0, kernels},
    {FIELD(loss), OPTION_CHOICE, ALWAYS, 0, 0, losses},
    {FIELD(transform), OPTION_CHOICE, WITH_REGRESS, 0, 0, transforms},
    {FIELD(budget), OPTION_COUNT, WITH_MEMORY, 2, LIMIT_BUDGET, NULL},
    {FIELD(replay), OPTION_COUNT, WITH_KACZMARZ, 0, LIMIT_REPLAY, NULL},
    {FIELD(step), OPTION_NUMBER, ALWAYS, 1e-30, 1e30, NULL},
    {FIELD(step_decay), OPTION_NUMBER, WITH_STEP, 0, 10, NULL},
    {FIELD(penalty), OPTION_NUMBER, WITH_SGD, 0, 1e30, NULL},
    {FIELD(penalty_decay), OPTION_NUMBER, WITH_SGD, 0, 10, NULL},
    {FIELD(threshold), OPTION_NUMBER, WITH_BREGMAN, 0, 1e30, NULL},
    {FIELD(width), OPTION_NUMBER, WITH_WIDTH, 1e-15, 1e15, NULL},
    {FIELD(degree), OPTION_COUNT, WITH_POLYNOMIAL, 1, 16, NULL},
    {FIELD(offset), OPTION_NUMBER, WITH_POLYNOMIAL, 0, 1e15, NULL},
    {FIELD(delta), OPTION_NUMBER, WITH_HUBER, 1e-30, 1e30, NULL},
    {FIELD(epsilon), OPTION_NUMBER, WITH_EPSILON, 0, 1e30, NULL},
    {FIELD(quantiles), OPTION_QUANTILES, WITH_QUANTILE, 0.001, 0.999, NULL},
    {FIELD(coverage), OPTION_NUMBER, WITH_REGRESS, 0.01, 0.999, NULL},
    {FIELD(history), OPTION_COUNT, ALWAYS, 0, LIMIT_HISTORY, NULL},
    {FIELD(label_timeout), OPTION_NUMBER, ALWAYS, 0.001, 1e10, NULL},
    {FIELD(max_pending), OPTION_COUNT, ALWAYS, 1, LIMIT_PENDING, NULL},
    {FIELD(scale), OPTION_FLAG, ALWAYS, 0, 0, NULL},
    {FIELD(bias), OPTION_FLAG, ALWAYS, 0, 0, NULL},
    {FIELD(sparse), OPTION_FLAG, ALWAYS, 0, 0, NULL},
};

static const struct option wires[] = {
    {WIRE(target), OPTION_NAME, ALWAYS, 0, 0, NULL},
    {WIRE(key), OPTION_NAME, ALWAYS, 0, 0, NULL},
    {WIRE(stream), OPTION_NAMES, ALWAYS, 0, 0, NULL},
    {WIRE(features), OPTION_NAMES, ALWAYS, 0, 0, NULL},
    {WIRE(calendar), OPTION_FLAG, ALWAYS, 0, 0, NULL},
    {WIRE(when), OPTION_NAMES, ALWAYS, 0, 0, NULL},
    {WIRE(window), OPTION_NUMBER, ALWAYS, 0.001, 1e8, NULL},
    {WIRE(lookback), OPTION_NUMBER, ALWAYS, 1, 1e8, NULL},
    {WIRE(alarm), OPTION_NUMBER, WITH_REGRESS, 0.001, 1, NULL},
    {WIRE(alarm_after), OPTION_NUMBER, WITH_REGRESS, 0, 1e8, NULL},
    {WIRE(default_label), OPTION_LABEL, ALWAYS, 0, 0, NULL},
    {WIRE(cutoff), OPTION_NUMBER, WITH_CLASSIFY, 1e-9, 1 - 1e-9, NULL},
};

enum { FIELD_COUNT = COUNT_OF(table), WIRE_COUNT = COUNT_OF(wires), UNCHOSEN = UINT8_MAX };

const struct wiring no_wiring = {
    .window = NAN, .lookback = NAN, .alarm = NAN, .alarm_after = NAN, .cutoff = NAN};

static const struct options defaults = {
    .task = UNCHOSEN,
    .rule = RULE_SGD,
    .loss = UNCHOSEN,
    .scale = true,
    .bias = true,
    .budget = 512,
    .degree = 2,
    .step = NAN,
    .threshold = NAN,
    .width = NAN,
    .offset = 1,
    .delta = NAN,
    .epsilon = NAN,
    .quantiles = {.count = 1, .billionths = {500000000}},
    .coverage = 0.9,
    .label_timeout = 30 * 24 * 60 * 60,
    .max_pending = 100000,
};

static const struct option *find(const struct option *among, size_t count,
                                 const msgpack_object *key)
{
    for (size_t i = 0; i < count && key->type == MSGPACK_OBJECT_STR; i++)
        if (text_is(value_text(key), among[i].name))
            return &among[i];
    return NULL;
}

bool recipe_is_wiring(const msgpack_object *key)
{
    return find(wires, WIRE_COUNT, key);
}

bool recipe_takes_text(struct text name)
{
    msgpack_object key = value_of_text(name);
    const struct option *option = find(wires, WIRE_COUNT, &key);
    return option && (option->type == OPTION_NAME || option->type == OPTION_NAMES);
}

static bool list(const struct option *among, size_t count, struct error *error)
{
    for (size_t i = 0; i < count; i++)
        error_list(error, among[i].name);
    return false;
}

static bool unknown(const msgpack_object *key, struct error *error)
{
    error_set(error, ERROR_UNKNOWN_KEY, "there is no option %s; there are:", DESCRIBE(key));
    list(table, FIELD_COUNT, error);
    return list(wires, WIRE_COUNT, error);
}

/* Reads those of the map's options that are among these. Nil stands for what `usual` has. */
static bool read_among(const struct option *among, size_t count, const msgpack_object *map,
                       void *owner, const void *usual, struct option_room *room,
                       struct error *error)
{
    uint64_t given = 0;
    for (uint32_t i = 0; i < map->via.map.size; i++) {
        const msgpack_object_kv *pair = &map->via.map.ptr[i];
        const struct option *option = find(among, count, &pair->key);
        if (!option)
            continue;
        uint64_t bit = UINT64_C(1) << (option - among);
        if (given & bit)
            return FAIL(error, ERROR_BAD_OPTION, "%s is given twice", option->name);
        if (pair->val.type == MSGPACK_OBJECT_NIL)
            memcpy((char *)owner + option->offset, (const char *)usual + option->offset,
                   option->size);
        else if (option_parse(option, &pair->val, owner, room, error))
            given |= bit;
        else
            return false;
    }
    return true;
}

/* The defaults that depend on other options. */
static void complete(struct options *options)
{
    uint8_t for_classes = options->rule == RULE_KACZMARZ ? LOSS_HINGE : LOSS_LOGISTIC;
    if (options->loss == UNCHOSEN)
        options->loss = options->task == TASK_CLASSIFY ? for_classes : LOSS_SQUARED;
    if (options->kernel.count == 0)
        options->kernel =
            (struct kernel_sum){1, {options->rule == RULE_SGD ? KERNEL_LEARNT : KERNEL_LINEAR}};
    if (options->rule == RULE_BREGMAN && !options_self_tuning(options) && isnan(options->threshold))
        options->threshold = 1;
    if (!options->scale && isnan(options->width) && !lacking(options, WITH_WIDTH))
        options->width = 1;
}

static bool check_together(const struct options *options, struct error *error)
{
    bool classify = options->task == TASK_CLASSIFY;
    enum loss projection = classify ? LOSS_HINGE : LOSS_SQUARED;
    if (options->task == UNCHOSEN)
        return FAIL(error, ERROR_BAD_OPTION, "task is required: regress or classify");
    if (options->rule != RULE_SGD && !options_kernel_is(options, KERNEL_LINEAR))
        return FAIL(error, ERROR_BAD_OPTION, "rule %s is linear; another kernel needs rule sgd",
                    rules[options->rule]);
    if (options->kernel.count > 1 && has_kernel(options, 1U << KERNEL_LEARNT))
        return FAIL(error, ERROR_BAD_OPTION, "kernel learnt cannot be part of a sum");
    if (options->loss != LOSS_SQUARED && (options->loss >= LOSS_LOGISTIC) != classify)
        return FAIL(error, ERROR_BAD_OPTION, "loss %s does not suit task %s", losses[options->loss],
                    tasks[options->task]);
    if (options->rule == RULE_KACZMARZ && options->loss != projection)
        return FAIL(error, ERROR_BAD_OPTION, "rule kaczmarz projects, so to %s its loss is %s",
                    tasks[options->task], losses[projection]);
    return true;
}

static bool check_scopes(const struct option *among, size_t count, const void *owner,
                         const void *usual, const struct options *options, struct error *error)
{
    for (size_t i = 0; i < count; i++) {
        const char *need = lacking(options, among[i].scope);
        if (need && !option_same(&among[i], owner, usual))
            return FAIL(error, ERROR_BAD_OPTION, "%s has no effect without %s", among[i].name,
                        need);
    }
    return true;
}

static bool check_conditions(struct text list, struct error *error)
{
    for (struct text each; wiring_next(&list, &each);)
        if (!condition_read(each, &(struct condition){0}))
            return FAIL(error, ERROR_BAD_OPTION,
                        "when has %s where a condition must be, such as rpm>100 or state=running",
                        QUOTE(each));
    return true;
}

static bool check_default_label(const struct recipe *recipe, struct error *error)
{
    msgpack_object label = wiring_label(recipe->wiring.default_label);
    double number;
    bool good = label.type == MSGPACK_OBJECT_NIL ||
                (recipe->options.task == TASK_CLASSIFY
                     ? classes_find(&(struct names){0}, &label, &(uint32_t){0}, error)
                     : value_number(&label, &number) &&
                           (number >= 0 || recipe->options.transform == TRANSFORM_NONE));
    return good || FAIL(error, ERROR_BAD_OPTION,
                        "default_label is %s, which this model cannot learn", DESCRIBE(&label));
}

static bool check_wired_together(const struct wiring *wiring, struct error *error)
{
    const char *fault = NULL;
    if (wiring->key.size > 0 && text_equal(wiring->key, wiring->target))
        fault = "key and target must be different fields";
    else if (wiring_lists(wiring->features, wiring->target))
        fault = "features may not list the target";
    else if (!isnan(wiring->lookback) && isnan(wiring->window))
        fault = "lookback has no effect without window";
    else if (!isnan(wiring->alarm_after) && isnan(wiring->alarm))
        fault = "alarm_after has no effect without alarm";
    return !fault || FAIL(error, ERROR_BAD_OPTION, "%s", fault);
}

static bool read_wiring(struct recipe *recipe, const msgpack_object *map, struct error *error)
{
    struct wiring *wiring = &recipe->wiring;
    return read_among(wires, WIRE_COUNT, map, wiring, &no_wiring, &recipe->room, error) &&
           check_scopes(wires, WIRE_COUNT, wiring, &no_wiring, &recipe->options, error) &&
           check_wired_together(wiring, error) && check_conditions(wiring->when, error) &&
           check_default_label(recipe, error);
}

bool recipe_check_wires(const msgpack_object *map, struct error *error)
{
    struct wiring wiring = no_wiring;
    struct option_room room = {0};
    return read_among(wires, WIRE_COUNT, map, &wiring, &no_wiring, &room, error) &&
           check_conditions(wiring.when, error);
}

bool recipe_parse(struct recipe *recipe, const msgpack_object *map, struct error *error)
{
    struct options *options = &recipe->options;
    *options = defaults;
    recipe->wiring = no_wiring;
    recipe->room.used = 0;
    for (uint32_t i = 0; i < map->via.map.size; i++) {
        const msgpack_object *key = &map->via.map.ptr[i].key;
        if (!find(table, FIELD_COUNT, key) && !recipe_is_wiring(key))
            return unknown(key, error);
    }
    if (!read_among(table, FIELD_COUNT, map, options, &defaults, &recipe->room, error))
        return false;
    complete(options);
    return check_together(options, error) &&
           check_scopes(table, FIELD_COUNT, options, &defaults, options, error) &&
           read_wiring(recipe, map, error);
}

static size_t texts_size(const struct wiring *wiring)
{
    size_t size = 0;
    for (size_t i = 0; i < WIRE_COUNT; i++)
        size += option_text(&wires[i], wiring) ? option_text(&wires[i], wiring)->size : 0;
    return size;
}

bool recipe_rewire(struct recipe *recipe, const msgpack_object *map, struct error *error)
{
    for (uint32_t i = 0; i < map->via.map.size; i++) {
        const msgpack_object *key = &map->via.map.ptr[i].key;
        if (recipe_is_wiring(key))
            continue;
        error_set(error, find(table, FIELD_COUNT, key) ? ERROR_BAD_OPTION : ERROR_UNKNOWN_KEY,
                  "%s is not among the options that can be changed:", DESCRIBE(key));
        return list(wires, WIRE_COUNT, error);
    }
    return read_wiring(recipe, map, error) &&
           (texts_size(&recipe->wiring) <= LIMIT_OPTION_TEXT_BYTES ||
            FAIL(error, ERROR_BAD_OPTION, "all options together may take %d bytes",
                 LIMIT_OPTION_TEXT_BYTES));
}

static bool in_force(const struct options *options, const struct option *option)
{
    return !lacking(options, option->scope) && option_has_value(option, options);
}

void recipe_pack(const struct options *options, const struct wiring *wiring, struct buffer *out)
{
    size_t count = 0;
    for (size_t i = 0; i < FIELD_COUNT; i++)
        count += in_force(options, &table[i]);
    for (size_t i = 0; i < WIRE_COUNT; i++)
        count += !option_same(&wires[i], wiring, &no_wiring);
    pack_map(out, count);
    for (size_t i = 0; i < FIELD_COUNT; i++)
        if (in_force(options, &table[i]))
            option_pack(&table[i], options, out);
    for (size_t i = 0; i < WIRE_COUNT; i++)
        if (!option_same(&wires[i], wiring, &no_wiring))
            option_pack(&wires[i], wiring, out);
}

static const char *difference(const struct option *among, size_t count, const void *a,
                              const void *b)
{
    for (size_t i = 0; i < count; i++)
        if (!option_same(&among[i], a, b))
            return among[i].name;
    return NULL;
}

const char *options_difference(const struct options *a, const struct options *b)
{
    return difference(table, FIELD_COUNT, a, b);
}

const char *wiring_difference(const struct wiring *a, const struct wiring *b)
{
    return difference(wires, WIRE_COUNT, a, b);
}

const struct wiring *wiring_copy(const struct wiring *wiring)
{
    if (!wiring_difference(wiring, &no_wiring))
        return &no_wiring;
    struct wiring *copy = heap_new(sizeof *copy + texts_size(wiring));
    if (!copy)
        return NULL;
    *copy = *wiring;
    char *next = (char *)(copy + 1);
    for (size_t i = 0; i < WIRE_COUNT; i++) {
        struct text *text = option_text(&wires[i], copy);
        if (text && text->size > 0) {
            text->bytes = memcpy(next, text->bytes, text->size);
            next += text->size;
        }
    }
    return copy;
}

void wiring_free(const struct wiring *wiring)
{
    if (wiring != &no_wiring)
        heap_free((void *)wiring);
}
