#include "daemon/learn/options.h"

#include "proto/limits.h"
#include "proto/pack.h"
#include "proto/value.h"

#include <stddef.h>
#include <stdio.h>

static const char *const tasks[] = {"regress", "classify", NULL};
static const char *const rules[] = {"sgd", "kaczmarz", "bregman", NULL};
static const char *const kernels[] = {"learnt",      "linear", "gaussian", "laplace", "polynomial",
                                      "exponential", "spline", "additive", NULL};
static const char *const losses[] = {"squared",  "huber", "quantile",    "epsilon",
                                     "logistic", "hinge", "exponential", NULL};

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
static const char *lacking(const struct options *options, enum scope scope)
{
    const unsigned widthless = 1U << KERNEL_LEARNT | 1U << KERNEL_LINEAR | 1U << KERNEL_POLYNOMIAL;
    const struct {
        bool holds;
        const char *need;
    } scopes[] = {
        [ALWAYS] = {true, NULL},
        [WITH_REGRESS] = {options->task == TASK_REGRESS, "task regress"},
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

struct option {
    const char *name;
    size_t offset, size;
    enum { CHOICE, KERNELS, FLAG, COUNT, NUMBER, QUANTILES } type;
    enum scope scope;
    double low, high;
    const char *const *choices;
};

#define FIELD(name) #name, offsetof(struct options, name), sizeof((struct options){0}.name)

static const struct option table[] = {
    {FIELD(task), CHOICE, ALWAYS, 0, 0, tasks},
    {FIELD(rule), CHOICE, ALWAYS, 0, 0, rules},
    {FIELD(kernel), KERNELS, ALWAYS, 0, 0, kernels},
    {FIELD(loss), CHOICE, ALWAYS, 0, 0, losses},
    {FIELD(budget), COUNT, WITH_MEMORY, 2, LIMIT_BUDGET, NULL},
    {FIELD(replay), COUNT, WITH_KACZMARZ, 0, LIMIT_REPLAY, NULL},
    {FIELD(step), NUMBER, ALWAYS, 1e-30, 1e30, NULL},
    {FIELD(step_decay), NUMBER, WITH_STEP, 0, 10, NULL},
    {FIELD(penalty), NUMBER, WITH_SGD, 0, 1e30, NULL},
    {FIELD(penalty_decay), NUMBER, WITH_SGD, 0, 10, NULL},
    {FIELD(threshold), NUMBER, WITH_BREGMAN, 0, 1e30, NULL},
    {FIELD(width), NUMBER, WITH_WIDTH, 1e-15, 1e15, NULL},
    {FIELD(degree), COUNT, WITH_POLYNOMIAL, 1, 16, NULL},
    {FIELD(offset), NUMBER, WITH_POLYNOMIAL, 0, 1e15, NULL},
    {FIELD(delta), NUMBER, WITH_HUBER, 1e-30, 1e30, NULL},
    {FIELD(epsilon), NUMBER, WITH_EPSILON, 0, 1e30, NULL},
    {FIELD(quantiles), QUANTILES, WITH_QUANTILE, 0.001, 0.999, NULL},
    {FIELD(coverage), NUMBER, WITH_REGRESS, 0.01, 0.999, NULL},
    {FIELD(history), COUNT, ALWAYS, 0, LIMIT_HISTORY, NULL},
    {FIELD(label_timeout), NUMBER, ALWAYS, 0.001, 1e10, NULL},
    {FIELD(max_pending), COUNT, ALWAYS, 1, LIMIT_PENDING, NULL},
    {FIELD(scale), FLAG, ALWAYS, 0, 0, NULL},
    {FIELD(bias), FLAG, ALWAYS, 0, 0, NULL},
    {FIELD(sparse), FLAG, ALWAYS, 0, 0, NULL},
};

enum { OPTION_COUNT = COUNT_OF(table), UNCHOSEN = UINT8_MAX };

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
    .quantiles = {.count = 1, .levels = {0.5}},
    .coverage = 0.9,
    .label_timeout = 30 * 24 * 60 * 60,
    .max_pending = 100000,
};

static const void *field_of(const struct options *options, const struct option *option)
{
    return (const char *)options + option->offset;
}

static bool same(const struct options *a, const struct options *b, const struct option *option)
{
    return memcmp(field_of(a, option), field_of(b, option), option->size) == 0;
}

static bool parse_choice(const struct option *option, const msgpack_object *value, uint8_t *choice,
                         struct error *error)
{
    for (*choice = 0; value->type == MSGPACK_OBJECT_STR && option->choices[*choice]; ++*choice)
        if (text_is(value_text(value), option->choices[*choice]))
            return true;
    error_set(error, ERROR_BAD_OPTION, "%s is %s; it must be one of:", option->name,
              DESCRIBE(value));
    for (size_t i = 0; option->choices[i]; i++)
        error_list(error, option->choices[i]);
    return false;
}

/* For an option that takes one item or an array of them. */
static bool list_items(const struct option *option, const msgpack_object **value, uint32_t *count,
                       size_t most, struct error *error)
{
    *count = 1;
    if ((*value)->type == MSGPACK_OBJECT_ARRAY) {
        *count = (*value)->via.array.size;
        *value = (*value)->via.array.ptr;
    }
    return (*count > 0 && *count <= most) ||
           FAIL(error, ERROR_BAD_OPTION, "%s may list 1 to %zu items", option->name, most);
}

static bool parse_kernels(const struct option *option, const msgpack_object *items,
                          struct kernel_sum *sum, struct error *error)
{
    uint32_t count;
    if (!list_items(option, &items, &count, COUNT_OF(sum->terms), error))
        return false;
    sum->count = (uint8_t)count;
    for (uint32_t i = 0; i < count; i++)
        if (!parse_choice(option, &items[i], &sum->terms[i], error))
            return false;
    return true;
}

static bool parse_number(const struct option *option, const msgpack_object *value, void *field,
                         struct error *error)
{
    double number;
    bool whole = option->type == COUNT;
    if (!value_number(value, &number) || !(number >= option->low && number <= option->high) ||
        (whole && number != floor(number)))
        return FAIL(error, ERROR_BAD_OPTION, "%s is %s; it must be a %snumber from %g to %g",
                    option->name, DESCRIBE(value), whole ? "whole " : "", option->low,
                    option->high);
    if (whole)
        *(uint32_t *)field = (uint32_t)number;
    else
        *(double *)field = number;
    return true;
}

static bool parse_quantiles(const struct option *option, const msgpack_object *items,
                            struct quantiles *quantiles, struct error *error)
{
    if (!list_items(option, &items, &quantiles->count, LIMIT_QUANTILES, error))
        return false;
    for (uint32_t i = 0; i < quantiles->count; i++) {
        if (!parse_number(option, &items[i], &quantiles->levels[i], error))
            return false;
        if (i > 0 && quantiles->levels[i] <= quantiles->levels[i - 1])
            return FAIL(error, ERROR_BAD_OPTION, "quantiles must be in rising order");
    }
    return true;
}

static bool parse_value(const struct option *option, const msgpack_object *value,
                        struct options *options, struct error *error)
{
    void *field = (char *)options + option->offset;
    switch (option->type) {
    case CHOICE:
        return parse_choice(option, value, field, error);
    case KERNELS:
        return parse_kernels(option, value, field, error);
    case QUANTILES:
        return parse_quantiles(option, value, field, error);
    case FLAG:
        if (value->type != MSGPACK_OBJECT_BOOLEAN)
            return FAIL(error, ERROR_BAD_OPTION, "%s is %s; it must be true or false", option->name,
                        DESCRIBE(value));
        *(bool *)field = value->via.boolean;
        return true;
    default:
        return parse_number(option, value, field, error);
    }
}

static const struct option *find_option(const msgpack_object *key, struct error *error)
{
    for (size_t i = 0; i < OPTION_COUNT && key->type == MSGPACK_OBJECT_STR; i++)
        if (text_is(value_text(key), table[i].name))
            return &table[i];
    error_set(error, ERROR_UNKNOWN_KEY, "there is no option %s; there are:", DESCRIBE(key));
    for (size_t i = 0; i < OPTION_COUNT; i++)
        error_list(error, table[i].name);
    return NULL;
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

bool options_parse(struct options *options, const msgpack_object *map, struct error *error)
{
    bool given[OPTION_COUNT] = {0};
    *options = defaults;
    for (uint32_t i = 0; i < map->via.map.size; i++) {
        const msgpack_object_kv *pair = &map->via.map.ptr[i];
        const struct option *option = find_option(&pair->key, error);
        if (!option)
            return false;
        if (given[option - table])
            return FAIL(error, ERROR_BAD_OPTION, "%s is given twice", option->name);
        given[option - table] = pair->val.type != MSGPACK_OBJECT_NIL;
        if (given[option - table] && !parse_value(option, &pair->val, options, error))
            return false;
    }
    complete(options);
    if (!check_together(options, error))
        return false;
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        const char *need = lacking(options, table[i].scope);
        if (need && !same(options, &defaults, &table[i]))
            return FAIL(error, ERROR_BAD_OPTION, "%s has no effect without %s", table[i].name,
                        need);
    }
    return true;
}

static bool in_force(const struct options *options, const struct option *option)
{
    return !lacking(options, option->scope) &&
           !(option->type == NUMBER && isnan(*(const double *)field_of(options, option)));
}

static void pack_kernels(const struct kernel_sum *sum, struct buffer *out)
{
    if (sum->count > 1)
        pack_array(out, sum->count);
    for (size_t i = 0; i < sum->count; i++)
        pack_string(out, kernels[sum->terms[i]]);
}

static void pack_quantiles(const struct quantiles *quantiles, struct buffer *out)
{
    pack_array(out, quantiles->count);
    for (size_t i = 0; i < quantiles->count; i++)
        pack_number(out, quantiles->levels[i]);
}

static void pack_option(const struct option *option, const void *field, struct buffer *out)
{
    pack_string(out, option->name);
    switch (option->type) {
    case CHOICE:
        pack_string(out, option->choices[*(const uint8_t *)field]);
        break;
    case KERNELS:
        pack_kernels(field, out);
        break;
    case QUANTILES:
        pack_quantiles(field, out);
        break;
    case FLAG:
        pack_bool(out, *(const bool *)field);
        break;
    case COUNT:
        pack_count(out, *(const uint32_t *)field);
        break;
    case NUMBER:
        pack_number(out, *(const double *)field);
        break;
    }
}

void options_pack(const struct options *options, struct buffer *out)
{
    size_t count = 0;
    for (size_t i = 0; i < OPTION_COUNT; i++)
        count += in_force(options, &table[i]);
    pack_map(out, count);
    for (size_t i = 0; i < OPTION_COUNT; i++)
        if (in_force(options, &table[i]))
            pack_option(&table[i], field_of(options, &table[i]), out);
}

const char *options_difference(const struct options *a, const struct options *b)
{
    for (size_t i = 0; i < OPTION_COUNT; i++)
        if (!same(a, b, &table[i]))
            return table[i].name;
    return NULL;
}
