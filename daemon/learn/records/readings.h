/* Joins what comes in separate records, by device and time.
 *
 * Every field is kept as a series. A label waits until each series has come as near to its time as
 * it will, and is then given the nearest reading of each. So the order of arrival does not matter,
 * and a label that is hours late finds the readings of its own time. */
#pragma once

#include "daemon/learn/input/names.h"
#include "daemon/learn/records/series.h"
#include "daemon/learn/wiring.h"
#include "proto/errors.h"

enum { READINGS_MOST_FIELDS = 256 };

struct device {
    struct buffer series; /* by the number of the field */
    struct buffer labels; /* points that wait, oldest first */
};

/* It starts as zero. */
struct readings {
    struct names device_names, fields, words;
    struct buffer devices; /* by the number of the name */
};

/* What is known of a device at one time. It lasts until the readings next change. */
struct joined {
    msgpack_object_map fields;
    msgpack_object label; /* if it is for one, and its place */
    int64_t time;
    size_t place;   /* among the labels that wait */
    bool is_enough; /* half of its readings were found; tags alone are none */
    bool is_whole;  /* all that are still being sent were found */
    msgpack_object_kv pairs[READINGS_MOST_FIELDS];
};

/* Times are in nanoseconds. `label` may be NULL. A record that is refused changes nothing, unless
 * memory ran out; then it may be added again. */
bool readings_add(struct readings *readings, const struct wiring *wiring, struct text device,
                  const msgpack_object_map *fields, const msgpack_object *label, int64_t time,
                  struct error *error);

void readings_join(const struct readings *readings, const struct wiring *wiring, struct text device,
                   int64_t time, struct joined *joined);

/* Joins the first of the device's labels that need wait no longer. It stays until it is dropped. */
bool readings_join_label(const struct readings *readings, const struct wiring *wiring,
                         struct text device, struct joined *joined);
void readings_drop_label(struct readings *readings, struct text device, size_t place);

uint64_t readings_waiting(const struct readings *readings);
void readings_archive(struct readings *readings, struct archive *archive);

/* Leaves it as new. */
void readings_free(struct readings *readings);
