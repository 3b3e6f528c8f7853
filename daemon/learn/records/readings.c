#include "daemon/learn/records/readings.h"

#include "daemon/learn/records/split.h"
#include "proto/calendar.h"
#include "proto/limits.h"
#include "proto/value.h"

#include <math.h>
#include <sys/param.h>

enum { MOST_SERIES = 1 << 16, MOST_WORDS = 1 << 12, MOST_WAITING = SERIES_LATEST };

/* A value that is no number is a NaN, whose low bits are one of these, or a word's number more. */
enum { CODE_FALSE = 1, CODE_TRUE, CODE_WORD };

union coded {
    double value;
    struct {
        uint32_t code, nan;
    };
};

static double coded(uint32_t code)
{
    return (union coded){.code = code, .nan = 0x7ff80000}.value;
}

static msgpack_object decode(const struct readings *readings, double value)
{
    uint32_t code = (union coded){value}.code;
    if (!isnan(value))
        return (msgpack_object){MSGPACK_OBJECT_FLOAT64, .via.f64 = value};
    if (code >= CODE_WORD && code - CODE_WORD < readings->words.count)
        return value_of_text(names_get(&readings->words, code - CODE_WORD));
    return (msgpack_object){MSGPACK_OBJECT_BOOLEAN, .via.boolean = code == CODE_TRUE};
}

/* NO_NAME if memory ran out. */
static uint32_t number_of(struct names *names, struct text name)
{
    uint32_t number = names_find(names, name);
    return number == NO_NAME && names_add(names, name) ? names->count - 1 : number;
}

static bool encode(struct readings *readings, const msgpack_object *value, double *number)
{
    uint32_t word = 0;
    if (value->type == MSGPACK_OBJECT_BOOLEAN)
        *number = coded(value->via.boolean ? CODE_TRUE : CODE_FALSE);
    else if (!value_number(value, number))
        *number = coded(CODE_WORD + (word = number_of(&readings->words, value_text(value))));
    return word != NO_NAME;
}

static bool is_name(struct text text)
{
    return text.size <= LIMIT_NAME_BYTES && text_is_utf8(text);
}

/* Words that never recur, such as dates, would soon fill the list. */
static bool has_place(const struct readings *readings, const msgpack_object *value)
{
    if (value->type != MSGPACK_OBJECT_STR)
        return !value_is_missing(value) && value->type != MSGPACK_OBJECT_EXT;
    return names_find(&readings->words, value_text(value)) != NO_NAME ||
           (readings->words.count < MOST_WORDS &&
            !calendar_read(value_text(value), &(struct moment){0}));
}

static bool is_reading(const struct wiring *wiring, const msgpack_object_kv *pair)
{
    return split_is_feature(wiring, &pair->key) || split_is_tested(wiring, &pair->key);
}

static bool check_value(const msgpack_object *key, const msgpack_object *value, struct error *error)
{
    double number;
    bool good = value_number(value, &number) ? !(fabs(number) > LIMIT_FEATURE_MAGNITUDE)
                : value->type == MSGPACK_OBJECT_STR
                    ? is_name(value_text(value))
                    : value->type <= MSGPACK_OBJECT_BOOLEAN || value->type == MSGPACK_OBJECT_EXT;
    return (good && key->type == MSGPACK_OBJECT_STR && is_name(value_text(key))) ||
           FAIL(error, ERROR_BAD_FEATURE,
                "field %s is %s; a reading is a finite number, a boolean or short UTF-8 text, "
                "under such a name",
                DESCRIBE(key), DESCRIBE(value));
}

static struct device *device_at(const struct readings *readings, uint32_t number)
{
    return number == NO_NAME ? NULL : (struct device *)readings->devices.bytes + number;
}

static struct device *find(const struct readings *readings, struct text name)
{
    return device_at(readings, names_find(&readings->device_names, name));
}

static uint32_t width_of(const struct device *device)
{
    return device ? (uint32_t)(device->series.size / sizeof(struct series)) : 0;
}

static struct series *series_at(const struct device *device, uint32_t field)
{
    return (struct series *)device->series.bytes + field;
}

static bool check(const struct readings *readings, const struct wiring *wiring, struct text device,
                  const msgpack_object_map *fields, struct error *error)
{
    size_t width = readings->fields.count;
    for (uint32_t i = 0; i < fields->size; i++) {
        const msgpack_object_kv *pair = &fields->ptr[i];
        if (!is_reading(wiring, pair))
            continue;
        if (!check_value(&pair->key, &pair->val, error))
            return false;
        width += names_find(&readings->fields, value_text(&pair->key)) == NO_NAME;
    }
    const struct device *known = find(readings, device);
    size_t series = (readings->device_names.count + !known) * (width + !width);
    return (width <= READINGS_MOST_FIELDS && series <= MOST_SERIES && is_name(device)) ||
           FAIL(error, ERROR_LIMIT_EXCEEDED,
                "a model with a window keeps %d fields, and %d for all its devices together; "
                "name those that it needs in features",
                READINGS_MOST_FIELDS, MOST_SERIES);
}

/* Makes sure that a list has that many bytes; the new ones are zero. */
static bool extend(struct buffer *list, size_t size)
{
    if (size > list->size && buffer_reserve(list, size - list->size) && list->bytes) {
        memset(list->bytes + list->size, 0, size - list->size);
        list->size = size;
    }
    list->failed = false;
    return list->size >= size;
}

static struct device *enter(struct readings *readings, struct text name)
{
    struct device *known = find(readings, name);
    if (known || !extend(&readings->devices, (readings->device_names.count + 1) * sizeof *known))
        return known;
    return device_at(readings, number_of(&readings->device_names, name));
}

static struct reach reach_of(const struct wiring *wiring)
{
    double lookback = isnan(wiring->lookback) ? 0 : wiring->lookback;
    return (struct reach){(int64_t)(1e6 * wiring->window),
                          (int64_t)(1e6 * lookback / (SERIES_PAST - 1))};
}

static bool add_reading(struct readings *readings, struct device *device,
                        const msgpack_object_kv *pair, int64_t time, struct reach reach)
{
    struct point point = {.time = time};
    uint32_t field = number_of(&readings->fields, value_text(&pair->key));
    return field != NO_NAME && extend(&device->series, (field + 1) * sizeof(struct series)) &&
           encode(readings, &pair->val, &point.value) &&
           series_add(series_at(device, field), point, reach);
}

static bool add_label(struct readings *readings, struct device *device, const msgpack_object *label,
                      int64_t time)
{
    struct point point = {.time = time};
    size_t count = points_count(&device->labels);
    if (!encode(readings, label, &point.value) ||
        !extend(&device->labels, (count + 1) * sizeof point))
        return false;
    points_of(&device->labels)[count] = point;
    return true;
}

bool readings_add(struct readings *readings, const struct wiring *wiring, struct text name,
                  const msgpack_object_map *fields, const msgpack_object *label, int64_t time,
                  struct error *error)
{
    if (!check(readings, wiring, name, fields, error))
        return false;
    if (label && label->type == MSGPACK_OBJECT_STR && !has_place(readings, label))
        return FAIL(error, ERROR_LIMIT_EXCEEDED,
                    "the label %s is a date, or one more than the %d words that a window keeps",
                    DESCRIBE(label), MOST_WORDS);
    if (label && find(readings, name) &&
        points_count(&find(readings, name)->labels) == MOST_WAITING)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "%d labels of this device wait already",
                    MOST_WAITING);
    struct device *device = enter(readings, name);
    struct reach reach = reach_of(wiring);
    bool good = device;
    for (uint32_t i = 0; good && i < fields->size; i++)
        if (is_reading(wiring, &fields->ptr[i]) && has_place(readings, &fields->ptr[i].val))
            good = add_reading(readings, device, &fields->ptr[i], time / 1000, reach);
    return (good && (!label || add_label(readings, device, label, time / 1000))) ||
           FAIL_MEMORY(error);
}

/* A field that has had no reading since then is no longer being sent. */
static int64_t horizon_of(const struct device *device)
{
    int64_t horizon = INT64_MIN;
    for (uint32_t field = 0; field < width_of(device); field++)
        horizon = MAX(horizon, series_horizon(series_at(device, field)));
    return horizon;
}

/* Tags come with a label too, so they show no match, unless they were asked for. */
static bool is_telling(const struct series *series, const struct wiring *wiring)
{
    if (series->latest.size == 0)
        return false;
    union coded first = {points_of(&series->latest)[0].value};
    return wiring->features.size > 0 || !isnan(first.value) || first.code < CODE_WORD;
}

static void join(const struct readings *readings, const struct device *device,
                 const struct wiring *wiring, int64_t time, struct joined *joined)
{
    struct reach reach = reach_of(wiring);
    int64_t horizon = horizon_of(device);
    uint32_t telling = 0, found = 0;
    joined->fields = (msgpack_object_map){0, joined->pairs};
    joined->time = 1000 * time;
    joined->is_whole = true;
    for (uint32_t field = 0; field < width_of(device); field++) {
        const struct series *series = series_at(device, field);
        const struct point *point = series_near(series, time, reach);
        telling += is_telling(series, wiring);
        found += point && is_telling(series, wiring);
        joined->is_whole &= point || series_end(series) <= horizon;
        if (point)
            joined->pairs[joined->fields.size++] = (msgpack_object_kv){
                value_of_text(names_get(&readings->fields, field)), decode(readings, point->value)};
    }
    joined->is_enough = found > 0 && 2 * found >= telling;
}

void readings_join(const struct readings *readings, const struct wiring *wiring, struct text device,
                   int64_t time, struct joined *joined)
{
    join(readings, find(readings, device), wiring, time / 1000, joined);
}

/* It waits for every field that is still being sent, until another is about to lose sight of it. */
static bool is_due(const struct device *device, const struct wiring *wiring, int64_t time,
                   int64_t horizon)
{
    uint32_t reached = 0;
    if (time <= horizon)
        return true;
    for (uint32_t field = 0; field < width_of(device); field++) {
        const struct series *series = series_at(device, field);
        if (series_has_reached(series, time))
            reached += is_telling(series, wiring);
        else if (series_end(series) > horizon)
            return false;
    }
    return reached > 0 && (horizon > INT64_MIN || reached >= text_count(wiring->features, '\0'));
}

bool readings_join_label(const struct readings *readings, const struct wiring *wiring,
                         struct text name, struct joined *joined)
{
    const struct device *device = find(readings, name);
    size_t count = device ? points_count(&device->labels) : 0;
    int64_t horizon = count > 0 ? horizon_of(device) : 0;
    for (joined->place = 0; joined->place < count; joined->place++) {
        struct point label = points_of(&device->labels)[joined->place];
        if (count < MOST_WAITING && !is_due(device, wiring, label.time, horizon))
            continue;
        join(readings, device, wiring, label.time, joined);
        joined->label = decode(readings, label.value);
        return true;
    }
    return false;
}

void readings_drop_label(struct readings *readings, struct text device, size_t place)
{
    struct buffer *labels = &find(readings, device)->labels;
    labels->size -= sizeof(struct point);
    memmove(points_of(labels) + place, points_of(labels) + place + 1,
            labels->size - place * sizeof(struct point));
}

uint64_t readings_waiting(const struct readings *readings)
{
    uint64_t count = 0;
    for (uint32_t number = 0; number < readings->device_names.count; number++)
        count += points_count(&device_at(readings, number)->labels);
    return count;
}

static void archive_device(struct device *device, uint32_t fields, struct archive *archive)
{
    uint32_t width = width_of(device);
    points_archive(&device->labels, MOST_WAITING, archive);
    if (!archive_count(archive, &width, fields) ||
        !archive_allocated(archive, extend(&device->series, width * sizeof(struct series))))
        return;
    for (uint32_t field = 0; field < width; field++)
        series_archive(series_at(device, field), archive);
}

void readings_archive(struct readings *readings, struct archive *archive)
{
    names_archive(&readings->fields, READINGS_MOST_FIELDS, is_name, archive);
    names_archive(&readings->words, MOST_WORDS + READINGS_MOST_FIELDS, is_name, archive);
    names_archive(&readings->device_names, MOST_SERIES, is_name, archive);
    uint32_t count = readings->device_names.count;
    if (!archive_allocated(archive, extend(&readings->devices, count * sizeof(struct device))))
        return;
    for (uint32_t number = 0; number < count && archive->state == ARCHIVE_SOUND; number++)
        archive_device(device_at(readings, number), readings->fields.count, archive);
}

void readings_free(struct readings *readings)
{
    for (uint32_t number = 0; number < readings->devices.size / sizeof(struct device); number++) {
        struct device *device = device_at(readings, number);
        for (uint32_t field = 0; field < width_of(device); field++)
            series_free(series_at(device, field));
        buffer_free(&device->series);
        buffer_free(&device->labels);
    }
    buffer_free(&readings->devices);
    names_free(&readings->device_names);
    names_free(&readings->fields);
    names_free(&readings->words);
}
