#include "daemon/http/metrics.h"

#include "daemon/api/methods.h"
#include "daemon/mqtt/mqtt.h"
#include "daemon/store/meter.h"
#include "proto/frame.h"
#include "proto/value.h"

#include <stdio.h>

/* One whose name ends in _total is a counter. */
struct family {
    const char *name, *help;
};

static void put(struct buffer *out, const char *string)
{
    buffer_append(out, string, strlen(string));
}

static void write_heading(struct buffer *out, struct family family)
{
    char heading[512];
    snprintf(heading, sizeof heading, "# HELP learnd_%s %s\n# TYPE learnd_%s %s\n", family.name,
             family.help, family.name, strstr(family.name, "_total") ? "counter" : "gauge");
    put(out, heading);
}

static void write_label(struct buffer *out, const char *label, struct text value)
{
    put(out, "{");
    put(out, label);
    put(out, "=\"");
    for (const char *byte = value.bytes; byte < value.bytes + value.size; byte++) {
        if (*byte == '\\' || *byte == '"' || *byte == '\n')
            put(out, "\\");
        buffer_append(out, *byte == '\n' ? "n" : byte, 1);
    }
    put(out, "\"}");
}

/* `label` may be NULL. */
static void write_series(struct buffer *out, struct family family, const char *label,
                         struct text value, double number)
{
    char ending[40];
    put(out, "learnd_");
    put(out, family.name);
    if (label)
        write_label(out, label, value);
    snprintf(ending, sizeof ending, " %.15g\n", number);
    put(out, ending);
}

static void write_figure(struct buffer *out, struct family family, double number)
{
    write_heading(out, family);
    write_series(out, family, NULL, text_of(""), number);
}

static void write_calls(const struct service_tally *tally, struct buffer *out)
{
    struct family calls = {"calls_total", "Calls that were run, those that failed included."};
    write_heading(out, calls);
    for (size_t i = 0; i < method_count; i++)
        write_series(out, calls, "method", methods[i].name, (double)tally->calls[i]);
}

/* Neighbouring codes may share a word, and then they share a series. */
static void write_failures(const struct service_tally *tally, struct buffer *out)
{
    struct family failures = {"call_failures_total", "Calls that were run and failed."};
    uint64_t count = 0;
    write_heading(out, failures);
    for (enum error_code code = 0; code < ERROR_CODES; code++) {
        count += tally->failures[code];
        if (code + 1 < ERROR_CODES && strcmp(error_word(code), error_word(code + 1)) == 0)
            continue;
        write_series(out, failures, "code", text_of(error_word(code)), (double)count);
        count = 0;
    }
}

struct figure {
    struct family family;
    uint64_t count;
};

static void write_each(const struct figure *figures, size_t count, struct buffer *out)
{
    for (size_t i = 0; i < count; i++)
        write_figure(out, figures[i].family, (double)figures[i].count);
}

static void write_figures(const struct http *http, struct buffer *out)
{
    const struct service *service = http->service;
    const struct service_tally *tally = &service->tally;
    const struct committer *committer = &service->committer;
    const struct figure figures[] = {
        {{"rows_learned_total", "Rows that were learnt."}, tally->learned},
        {{"rows_refused_total", "Rows that could not be learnt."}, tally->refused},
        {{"rows_duplicate_total", "Rows that had been learnt before."}, tally->duplicates},
        {{"rows_predicted_total", "Rows that were predicted."}, tally->predicted},
        {{"bad_lines_total", "Lines of line protocol that were skipped."}, tally->bad_lines},
        {{"bad_messages_total", "MQTT messages that were skipped."}, tally->bad_messages},
        {{"drifts_total", "Drift events, of all models."}, tally->drifts},
        {{"commits_total", "Commits that succeeded."}, committer->durable},
        {{"written_bytes_total", "Bytes written to the database and its log."},
         meter_bytes_written()},
        {{"commit_failures_total", "Attempts to commit that failed."}, committer->failures},
        {{"storage_failing", "1 while commits fail and changes are refused."}, committer->failing},
        {{"loads_total", "Models that were read into memory."}, service->loader.loads},
        {{"evictions_total", "Models that left memory to make room."}, service->loader.evictions},
        {{"models_in_memory", "Models that are in memory."}, HASH_COUNT(service->registry.entries)},
        {{"memory_bytes", "Memory in use, as max_memory counts it."}, heap_used()},
        {{"memory_limit_bytes", "The setting max_memory."}, service->policy->most_memory},
        {{"connections", "Connections, as max_connections counts them."}, http->server->open_count},
        {{"connections_limit", "The limit in force on connections."},
         http->server->most_connections},
        {{"http_connections", "Clients that are connected over HTTP."}, http_client_count(http)},
        {{"http_refusals_total", "Requests with no valid token, or from another site."},
         http->refusals},
    };
    write_each(figures, COUNT_OF(figures), out);
}

static void write_mqtt(const struct mqtt *mqtt, struct buffer *out)
{
    const struct figure figures[] = {
        {{"mqtt_connected", "1 while the broker is connected."}, mqtt_is_connected(mqtt)},
        {{"mqtt_losses_total", "Connections to it that failed or were lost."}, mqtt->tally.losses},
        {{"mqtt_received_total", "Messages that came from it."}, mqtt->tally.received},
        {{"mqtt_ignored_total", "Those that were old, empty or our own."}, mqtt->tally.ignored},
        {{"mqtt_published_total", "Predictions and events that went to it."},
         mqtt->tally.published},
        {{"mqtt_dropped_total", "Those that could not."}, mqtt->tally.dropped},
    };
    write_each(figures, COUNT_OF(figures), out);
}

void metrics_write_daemon(const struct http *http, struct buffer *out)
{
    struct family build = {"build_info", "Always 1."};
    write_heading(out, build);
    write_series(out, build, "version", text_of(LEARND_VERSION), 1);
    write_calls(&http->service->tally, out);
    write_failures(&http->service->tally, out);
    write_figures(http, out);
    if (http->mqtt->config)
        write_mqtt(http->mqtt, out);
    write_figure(out, (struct family){"commit_seconds_total", "Time spent in commits."},
                 (double)http->service->committer.total_ns / 1e9);
}

static const struct column {
    struct family family;
    const char *key; /* in the list */
    double per_unit;
} columns[] = {
    {{"model_seen", "Samples that the model has had."}, "seen", 1},
    {{"model_recent_error", "Its recent RMSE or error rate."}, "recent", 1},
    {{"model_baseline_error", "The same for the better baseline."}, "baseline", 1},
    {{"model_drifts", "Drift events that it has had."}, "drifts", 1},
    {{"model_changed_timestamp_seconds", "When it last changed."}, "time", 1000},
    {{"model_damaged", "1 if its stored records cannot be read."}, "damaged", 1},
};

static void write_column(const struct column *column, msgpack_object_array models,
                         struct buffer *out)
{
    write_heading(out, column->family);
    for (const msgpack_object *model = models.ptr; model < models.ptr + models.size; model++) {
        const msgpack_object *value = value_find(model, column->key);
        struct text name = value_text(value_find(model, "name"));
        double number = 1;
        if (value && (value->type == MSGPACK_OBJECT_BOOLEAN || value_number(value, &number)))
            write_series(out, column->family, "model", name, number / column->per_unit);
    }
}

static void write_listing(const msgpack_object *listing, struct buffer *out)
{
    write_figure(out, (struct family){"models", "Models that the token reaches."},
                 (double)value_find(listing, "total")->via.u64);
    msgpack_object_array models = value_find(listing, "models")->via.array;
    for (size_t i = 0; i < COUNT_OF(columns) && models.size > 0; i++)
        write_column(&columns[i], models, out);
}

void metrics_write_alarms(const struct alarms *alarms, const struct grant *grant,
                          struct buffer *out)
{
    struct family family = {"model_alarm", "1 while its alarm is raised."};
    size_t count = 0;
    write_heading(out, family);
    for (const struct raised *each = alarms->by_model; each; each = each->hh.next)
        if (each->alarm.shift != 0 && grant_covers(grant, text_of(each->model)) &&
            count++ < MOST_ALARMS)
            write_series(out, family, "model", text_of(each->model), 1);
    write_figure(out, (struct family){"alarms", "Models whose alarms are raised."}, (double)count);
}

void metrics_write_models(const struct buffer *listing, struct buffer *out)
{
    msgpack_object value;
    struct error ignored;
    struct text input = buffer_text(listing);
    msgpack_zone *zone = listing->failed ? NULL : msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    if (zone && frame_decode(&input, zone, &value, &ignored))
        write_listing(&value, out);
    else
        out->failed = true;
    msgpack_zone_free(zone);
}
