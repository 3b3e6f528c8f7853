#include "daemon/learn/input/encoder.h"

#include "daemon/learn/numeric.h"
#include "proto/pack.h"
#include "proto/value.h"

/* One pass over one row. */
struct reading {
    struct encoder *encoder;
    struct workspace *work;
    struct error *error;
    bool admitting;
    uint32_t room;
    struct names strangers; /* kept only to notice one that comes twice */
    struct arrivals arrivals;
    uint32_t count, next_slot, new_parents, history, dates;
    bool in_order, ascending;
    bool trusted; /* the names are our own */
};

struct digits {
    char bytes[20];
};

struct key {
    char bytes[2 * LIMIT_NAME_BYTES + 1];
};

static struct text spell(uint64_t number, struct digits *digits)
{
    char *end = digits->bytes + sizeof digits->bytes, *start = end;
    do {
        *--start = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0);
    return (struct text){start, (size_t)(end - start)};
}

static bool reserve_categories(struct encoder *encoder, uint32_t slots)
{
    return grid_reserve_list(&encoder->categories, slots * sizeof(uint32_t));
}

static uint32_t *category_counts(const struct encoder *encoder)
{
    return grid_row(&encoder->categories, 0);
}

static uint32_t categories_of(const struct encoder *encoder, uint32_t slot)
{
    return slot < encoder->categories.row_bytes / sizeof(uint32_t) ? category_counts(encoder)[slot]
                                                                   : 0;
}

static void count_positional(struct encoder *encoder)
{
    struct digits digits;
    while (encoder->positional < encoder->names.count &&
           text_equal(names_get(&encoder->names, encoder->positional),
                      spell(encoder->positional, &digits)))
        encoder->positional++;
}

/* Rows mostly repeat the order of the first, so the next slot is tried before the hash table. */
static uint32_t find(const struct reading *reading, struct text name)
{
    const struct names *names = &reading->encoder->names;
    if (reading->next_slot < names->count && text_equal(names_get(names, reading->next_slot), name))
        return reading->next_slot;
    return names_find(names, name);
}

static bool check_text(const struct reading *reading, struct text text, const char *what)
{
    struct error *error = reading->error;
    if (text.size > LIMIT_NAME_BYTES)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "%s %s is longer than %d bytes", what, QUOTE(text),
                    LIMIT_NAME_BYTES);
    return reading->trusted || text_is_utf8(text) ||
           FAIL(error, ERROR_BAD_FEATURE, "%s %s is not UTF-8", what, QUOTE(text));
}

static bool twice(struct text name, struct error *error)
{
    struct text category;
    return FAIL(error, ERROR_BAD_FEATURE, "feature %s is given twice",
                QUOTE(slots_split_name(name, &category)));
}

/* Deals with a name that has no slot; `slot` gets one only if it is admitted. */
static bool meet(struct reading *reading, struct text name, uint32_t *slot)
{
    struct names *names = reading->admitting ? &reading->encoder->names : &reading->strangers;
    if (reading->admitting &&
        (names->count >= reading->room || names->bytes.size + name.size > LIMIT_ALL_NAMES_BYTES))
        return true;
    if (!reading->admitting && names_find(names, name) != NO_NAME)
        return twice(name, reading->error);
    if (!names_add(names, name))
        return FAIL_MEMORY(reading->error);
    if (reading->admitting)
        *slot = names->count - 1;
    else
        reading->arrivals.bytes += name.size;
    return true;
}

static void append(struct reading *reading, uint32_t slot, double value)
{
    reading->work->slots[reading->count] = slot;
    reading->work->values[reading->count] = value;
    reading->in_order &= slot == reading->count++;
    if (slot != NO_NAME) {
        reading->ascending &= slot >= reading->next_slot;
        reading->next_slot = slot + 1;
    }
}

static bool place_number(struct reading *reading, struct text name, double value)
{
    uint32_t slot = find(reading, name);
    if (slot == NO_NAME && !(check_text(reading, name, "feature") && meet(reading, name, &slot)))
        return false;
    append(reading, slot, value);
    return true;
}

static bool meet_category(struct reading *reading, struct text name, struct text key,
                          uint32_t *slot)
{
    uint32_t parent = names_find(&reading->encoder->names, name);
    if (!reading->admitting) {
        reading->new_parents += parent == NO_NAME;
        reading->arrivals.bytes += parent == NO_NAME ? name.size : 0;
        reading->arrivals.has_category = true;
        return meet(reading, key, slot);
    }
    if (parent == NO_NAME && !meet(reading, name, &parent))
        return false;
    if (parent == NO_NAME || categories_of(reading->encoder, parent) >= LIMIT_CATEGORIES)
        return true;
    if (!meet(reading, key, slot))
        return false;
    if (*slot != NO_NAME)
        category_counts(reading->encoder)[parent]++;
    return true;
}

/* The name of a category's slot, which is empty if it would be too long. */
static struct text key_of(struct text name, struct text category, struct key *key)
{
    if (name.size + 1 + category.size > sizeof key->bytes)
        return text_of("");
    memcpy(key->bytes, name.bytes, name.size);
    key->bytes[name.size] = CATEGORY_MARK;
    memcpy(key->bytes + name.size + 1, category.bytes, category.size);
    return (struct text){key->bytes, name.size + 1 + category.size};
}

static bool place_part(struct reading *reading, struct text name, struct text part, double value)
{
    struct key room;
    struct text key = key_of(name, part, &room);
    uint32_t slot = key.size ? find(reading, key) : NO_NAME;
    if (slot == NO_NAME &&
        !(check_text(reading, name, "feature") && check_text(reading, part, "category") &&
          meet_category(reading, name, key, &slot)))
        return false;
    append(reading, slot, value);
    return true;
}

static bool place_category(struct reading *reading, struct text name, struct text category)
{
    return place_part(reading, name, category, 1);
}

static bool place_date(struct reading *reading, struct text name, const struct moment *moment)
{
    struct date_part parts[DATE_PARTS];
    if (++reading->dates > LIMIT_DATES)
        return FAIL(reading->error, ERROR_LIMIT_EXCEEDED, "a row may have %d dates", LIMIT_DATES);
    for (size_t i = 0, count = date_split(moment, parts); i < count; i++)
        if (!place_part(reading, name, text_of(parts[i].name), parts[i].value))
            return false;
    return true;
}

bool encoder_is_date(const struct encoder *encoder, struct text name)
{
    struct key room;
    return name.size <= LIMIT_NAME_BYTES &&
           (names_find(&encoder->names, key_of(name, text_of(DATE_OF_DAY), &room)) != NO_NAME ||
            names_find(&encoder->names, key_of(name, text_of(DATE_OF_YEAR), &room)) != NO_NAME);
}

static bool place_string(struct reading *reading, struct text name, struct text string)
{
    struct moment moment;
    return calendar_read(string, &moment) && encoder_is_date(reading->encoder, name)
               ? place_date(reading, name, &moment)
               : place_category(reading, name, string);
}

static bool place_extension(struct reading *reading, struct text name, const msgpack_object *value)
{
    struct moment moment;
    if (date_read(value, &moment))
        return place_date(reading, name, &moment);
    return FAIL(reading->error, ERROR_BAD_FEATURE,
                "feature %s is an extension value, but no timestamp or ISO 8601 date", QUOTE(name));
}

/* A tag such as line=3 is text, but a command line or a table gives the number. */
static uint32_t find_as_category(const struct reading *reading, struct text name, uint64_t number)
{
    struct digits digits;
    struct key room;
    uint32_t parent = find(reading, name);
    if (parent == NO_NAME || categories_of(reading->encoder, parent) == 0)
        return NO_NAME;
    return names_find(&reading->encoder->names, key_of(name, spell(number, &digits), &room));
}

static bool out_of_range(struct text name, double value, struct error *error)
{
    return FAIL(error, ERROR_BAD_FEATURE, "feature %s is %g; it must lie between -%g and %g",
                QUOTE(name), value, LIMIT_FEATURE_MAGNITUDE, LIMIT_FEATURE_MAGNITUDE);
}

static bool place(struct reading *reading, struct text name, const msgpack_object *value)
{
    double number = NAN;
    uint32_t slot;
    if (value->type == MSGPACK_OBJECT_POSITIVE_INTEGER && reading->encoder->categories.rows > 0 &&
        (slot = find_as_category(reading, name, value->via.u64)) != NO_NAME) {
        append(reading, slot, 1);
        return true;
    }
    if (value_number(value, &number)) {
        if (fabs(number) > LIMIT_FEATURE_MAGNITUDE)
            return out_of_range(name, number, reading->error);
    } else if (value->type == MSGPACK_OBJECT_STR) {
        return place_string(reading, name, value_text(value));
    } else if (value->type == MSGPACK_OBJECT_EXT) {
        return place_extension(reading, name, value);
    } else if (value->type == MSGPACK_OBJECT_BOOLEAN) {
        number = value->via.boolean;
    } else if (value->type != MSGPACK_OBJECT_NIL) {
        return FAIL(reading->error, ERROR_BAD_FEATURE,
                    "feature %s is %s; it must be a number, a string, a boolean or nil",
                    QUOTE(name), DESCRIBE(value));
    }
    return place_number(reading, name, number);
}

static bool name_of(const msgpack_object *key, struct digits *digits, struct text *name,
                    struct error *error)
{
    if (key->type == MSGPACK_OBJECT_STR)
        *name = value_text(key);
    else if (key->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        *name = spell(key->via.u64, digits);
    else
        return FAIL(error, ERROR_BAD_FEATURE,
                    "a feature is named by a string or a position, not %s", DESCRIBE(key));
    return true;
}

static uint64_t width_of(const msgpack_object *x)
{
    if (x->type == MSGPACK_OBJECT_MAP)
        return x->via.map.size;
    return x->type == MSGPACK_OBJECT_ARRAY ? x->via.array.size : x->via.u64;
}

/* The key of feature `i` in a row, or with `packed`, among the columns. */
static msgpack_object key_at(const msgpack_object *x, bool packed, uint32_t i)
{
    if (x->type == MSGPACK_OBJECT_MAP)
        return x->via.map.ptr[i].key;
    if (packed && x->type == MSGPACK_OBJECT_ARRAY)
        return x->via.array.ptr[i];
    return (msgpack_object){.type = MSGPACK_OBJECT_POSITIVE_INTEGER, .via.u64 = i};
}

/* A row's slots are the same for a whole packed batch, unless history adds to them. */
static bool shares_slots(const struct encoder *encoder, const struct sample *sample)
{
    return sample->packed && encoder->history == 0;
}

/* Shared slots are placed without their values, as are columns that are only being checked. */
static const msgpack_object *value_at(const struct sample *sample, uint32_t i,
                                      msgpack_object *spare)
{
    const msgpack_object *x = sample->x;
    if (!sample->packed)
        return x->type == MSGPACK_OBJECT_MAP ? &x->via.map.ptr[i].val : &x->via.array.ptr[i];
    float number = NAN;
    if (sample->history)
        memcpy(&number, sample->packed + i * sizeof number, sizeof number);
    *spare = (msgpack_object){MSGPACK_OBJECT_FLOAT32, {.f64 = number}};
    return spare;
}

static bool place_history(struct reading *reading, const double *labels)
{
    reading->trusted = true;
    for (uint32_t lag = 0; labels && lag < reading->encoder->history && !isnan(labels[lag]);
         lag++) {
        reading->history++;
        struct digits lag_digits, class_digits;
        struct text name = spell(lag + 1, &lag_digits);
        lag_digits.bytes[sizeof lag_digits.bytes - ++name.size] = HISTORY_MARK;
        name.bytes--;
        if (!(reading->encoder->history_of_classes
                  ? place_category(reading, name, spell((uint64_t)labels[lag], &class_digits))
                  : place_number(reading, name, labels[lag])))
            return false;
    }
    return true;
}

static bool place_all(struct reading *reading, const struct sample *sample)
{
    for (uint32_t i = 0, width = (uint32_t)width_of(sample->x); i < width; i++) {
        msgpack_object key = key_at(sample->x, sample->packed, i), spare;
        struct digits digits;
        struct text name;
        if (!name_of(&key, &digits, &name, reading->error) ||
            !place(reading, name, value_at(sample, i, &spare)))
            return false;
    }
    return place_history(reading, sample->history);
}

static bool check_each_once(const struct reading *reading)
{
    struct workspace *work = reading->work;
    uint32_t repeated = NO_NAME;
    for (uint32_t i = 0; i < reading->count; i++) {
        uint32_t slot = work->slots[i];
        if (slot == NO_NAME)
            continue;
        repeated = work->slot_taken[slot] ? slot : repeated;
        work->slot_taken[slot] = true;
    }
    for (uint32_t i = 0; i < reading->count; i++)
        if (work->slots[i] != NO_NAME)
            work->slot_taken[work->slots[i]] = false;
    return repeated == NO_NAME ||
           twice(names_get(&reading->encoder->names, repeated), reading->error);
}

/* Pads the row, and parks the strangers in the spare slot. */
static struct row finish(const struct reading *reading)
{
    struct workspace *work = reading->work;
    struct row row = {reading->count, reading->new_parents, reading->history, work->slots,
                      work->values};
    if (reading->in_order)
        row.slots = NULL;
    for (uint32_t i = row.slots ? 0 : row.count; i < round_up(row.count, ROW_PADDING); i++) {
        if (i < row.count && work->slots[i] != NO_NAME)
            continue;
        row.strangers += i < row.count;
        work->slots[i] = reading->encoder->names.count;
        work->values[i] = NAN;
    }
    return row;
}

static bool place_row(struct reading *reading, struct sample *sample)
{
    const msgpack_object *x = sample->x;
    struct row *row = &sample->row;
    if (!sample->packed && x->type != MSGPACK_OBJECT_MAP && x->type != MSGPACK_OBJECT_ARRAY)
        return FAIL(reading->error, ERROR_BAD_FEATURE, "a row is a map or an array, not %s",
                    DESCRIBE(x));
    if (width_of(x) > reading->encoder->widest_row)
        return FAIL(reading->error, ERROR_LIMIT_EXCEEDED,
                    "the row has %ju features; this model takes %u (and a sparse linear one %d)",
                    (uintmax_t)width_of(x), reading->encoder->widest_row, LIMIT_SPARSE_FEATURES);
    if (x->type == MSGPACK_OBJECT_POSITIVE_INTEGER && shares_slots(reading->encoder, sample) &&
        x->via.u64 <= reading->encoder->positional) {
        *row = (struct row){.count = (uint32_t)x->via.u64, .values = reading->work->values};
        return true;
    }
    reading->in_order = reading->ascending = true;
    bool good = place_all(reading, sample) && (reading->ascending || check_each_once(reading));
    if (reading->strangers.bytes.bytes)
        names_free(&reading->strangers);
    if (good)
        *row = finish(reading);
    sample->arrivals = reading->arrivals;
    return good;
}

static bool unpack(const struct encoder *encoder, struct sample *sample, struct workspace *work,
                   struct error *error)
{
    struct row *row = &sample->row;
    if (!work->simd->widen(sample->packed, row->count, row->values)) {
        uint32_t i = 0;
        while (!isinf(row->values[i]))
            i++;
        msgpack_object key = key_at(sample->x, true, i);
        struct digits digits;
        struct text name;
        return name_of(&key, &digits, &name, error) && out_of_range(name, row->values[i], error);
    }
    for (uint32_t i = 0; row->strangers && i < row->count; i++)
        if (row->slots[i] == encoder->names.count)
            row->values[i] = NAN;
    return true;
}

bool encoder_read(struct encoder *encoder, struct sample *sample, struct workspace *work,
                  struct error *error)
{
    if (!sample->placed) {
        struct reading reading = {.encoder = encoder, .work = work, .error = error};
        if (!place_row(&reading, sample))
            return false;
        sample->placed = shares_slots(encoder, sample);
    }
    return !sample->placed || unpack(encoder, sample, work, error);
}

bool encoder_reserve(struct encoder *encoder, const struct sample *sample, uint32_t room)
{
    struct names *names = &encoder->names;
    double bytes =
        lesser((double)sample->arrivals.bytes, LIMIT_ALL_NAMES_BYTES - (double)names->bytes.size);
    return room <= names->count ||
           (names_reserve(names, room - names->count, (size_t)greater(bytes, 0)) &&
            (!sample->arrivals.has_category || reserve_categories(encoder, room)));
}

bool encoder_admit(struct encoder *encoder, struct sample *sample, uint32_t room,
                   struct workspace *work, struct error *error)
{
    struct reading reading = {
        .encoder = encoder, .work = work, .error = error, .admitting = true, .room = room};
    bool good = place_row(&reading, sample);
    count_positional(encoder);
    sample->placed = good && shares_slots(encoder, sample);
    if (!good)
        return false;
    encoder->overflow += sample->row.strangers;
    return !sample->placed || unpack(encoder, sample, work, error);
}

bool encoder_check_columns(struct encoder *encoder, const msgpack_object *columns,
                           struct workspace *work, struct error *error)
{
    struct reading reading = {.encoder = encoder, .work = work, .error = error};
    return place_row(&reading, &(struct sample){.x = columns, .packed = ""});
}

uint32_t encoder_pack_unknown(const struct encoder *encoder, const struct sample *sample,
                              struct buffer *out)
{
    uint32_t count = 0;
    for (uint32_t i = 0; sample->row.strangers > 0 && i < width_of(sample->x) && count < 16; i++) {
        msgpack_object key = key_at(sample->x, sample->packed, i);
        struct digits digits;
        struct text name;
        struct error checked_already;
        if (name_of(&key, &digits, &name, &checked_already) &&
            names_find(&encoder->names, name) == NO_NAME) {
            pack_text(out, name);
            count++;
        }
    }
    return count;
}

bool encoder_has_categories(const struct encoder *encoder, uint32_t slot)
{
    return categories_of(encoder, slot) > 0;
}

static bool count_categories(struct encoder *encoder)
{
    for (uint32_t slot = 0; slot < encoder->names.count; slot++) {
        uint32_t parent = slots_feature_of(&encoder->names, slot);
        if (parent == slot)
            continue;
        if (!reserve_categories(encoder, encoder->names.count))
            return false;
        category_counts(encoder)[parent]++;
    }
    return true;
}

void encoder_archive(struct encoder *encoder, struct archive *archive)
{
    names_archive(&encoder->names, encoder->widest_row, slots_well_formed, archive);
    if (archive_loading(archive)) {
        count_positional(encoder);
        archive_allocated(archive, count_categories(encoder));
    }
    ARCHIVE(archive, encoder->overflow);
}

void encoder_free(struct encoder *encoder)
{
    names_free(&encoder->names);
    grid_free(&encoder->categories);
}
