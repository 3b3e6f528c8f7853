#include "daemon/mqtt/session.h"

#include "proto/folders.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

static bool has(const struct topics *topics, const char *topic)
{
    for (size_t i = 0; i < topics->count; i++)
        if (strcmp(topics->each[i], topic) == 0)
            return true;
    return false;
}

static bool read_line(FILE *file, char text[MQTT_TEXT_SIZE])
{
    char line[MQTT_TEXT_SIZE + 1];
    if (!fgets(line, sizeof line, file))
        return false;
    snprintf(text, MQTT_TEXT_SIZE, "%.*s", (int)strcspn(line, "\n"), line);
    return true;
}

/* Counts the wanted topics that it has. A file that is not there has none. */
static bool read_file(struct session *session, const char *path, const struct topics *wanted,
                      size_t *known)
{
    struct topics *former = &session->former;
    FILE *file = fopen(path, "re");
    if (!file)
        return errno == ENOENT;
    read_line(file, session->client_id);
    for (char topic[MQTT_TEXT_SIZE]; read_line(file, topic);) {
        if (has(wanted, topic))
            ++*known;
        else if (former->count < MQTT_MOST_TOPICS)
            memcpy(former->each[former->count++], topic, sizeof topic);
    }
    bool good = !ferror(file);
    fclose(file);
    return good;
}

/* With the suffix of the connection that publishes, it has the 23 letters and digits that every
 * broker must take. */
static bool make_client_id(struct session *session)
{
    uint64_t random;
    if (getentropy(&random, sizeof random) != 0)
        return false;
    snprintf(session->client_id, sizeof session->client_id, "learnd%014" PRIx64, random >> 8);
    return true;
}

static void write_topics(FILE *file, const struct topics *topics)
{
    for (size_t i = 0; i < topics->count; i++)
        fprintf(file, "%s\n", topics->each[i]);
}

static bool write_file(const struct session *session, const char *path, const struct topics *wanted)
{
    char draft[PATH_MAX + sizeof ".new"];
    snprintf(draft, sizeof draft, "%s.new", path);
    FILE *file = fopen(draft, "we");
    if (!file)
        return false;
    fprintf(file, "%s\n", session->client_id);
    write_topics(file, wanted);
    write_topics(file, &session->former);
    bool written = fflush(file) == 0 && !ferror(file) && fsync(fileno(file)) == 0;
    return fclose(file) == 0 && written && rename(draft, path) == 0 && folders_sync_parent(path);
}

static bool update(struct session *session, const char *path, const struct topics *wanted)
{
    size_t known = 0;
    if (!read_file(session, path, wanted, &known))
        return false;
    if (session->client_id[0])
        return known == wanted->count || write_file(session, path, wanted);
    return make_client_id(session) && write_file(session, path, wanted);
}

bool session_load(struct session *session, const char *folder, const struct mqtt_config *config,
                  struct error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/mqtt.session", folder);
    if (!update(session, path, &config->topics))
        return FAIL(error, ERROR_STORAGE_FAILED, "cannot keep %.400s: %s", path, strerror(errno));
    if (config->client_id[0])
        memcpy(session->client_id, config->client_id, sizeof session->client_id);
    return true;
}
