#include "daemon/api/service.h"

#include "daemon/api/replay.h"
#include "daemon/log.h"
#include "daemon/store/folder.h"

#include <unistd.h>

/* A model that cannot be rebuilt keeps its name and its records. Want of memory is no reason to
 * call one damaged, and fails the start. */
static bool load(struct service *service, const char *name, struct error *error)
{
    struct entry *entry = registry_add(&service->registry, text_of(name));
    if (!entry)
        return FAIL_MEMORY(error);
    entry->model = recovery_load(&service->recovery, name, &entry->ledger, error);
    if (!entry->model) {
        log_line(LOG_ERROR, "model %s cannot be loaded: %s", QUOTE(text_of(name)), error->message);
    } else if (entry->ledger.gap) {
        log_line(LOG_WARNING,
                 "model %s: a stored record was damaged; the model is whole, and is saved afresh",
                 QUOTE(text_of(name)));
        committer_note(&service->committer, entry);
    }
    return entry->model || error->code != ERROR_OUT_OF_MEMORY;
}

static bool load_all(struct service *service, struct error *error)
{
    struct buffer names = {0};
    bool good = records_names(service->recovery.database, &names, error);
    for (size_t at = 0; good && at < names.size; at += strlen(names.bytes + at) + 1)
        good = load(service, names.bytes + at, error);
    buffer_free(&names);
    return good;
}

bool service_start(struct service *service, uv_loop_t *loop, const char *folder,
                   const struct simd *simd, struct error *error)
{
    service->lock = folder_claim(folder, error);
    struct database *database = service->lock >= 0 ? database_open(folder, error) : NULL;
    if (!database) {
        error_prefix(error, "cannot use the state folder %s", folder);
        return false;
    }
    service->recovery = (struct recovery){database, replay_journal, workspace_new(simd)};
    service->work = workspace_new(simd);
    if (!service->work || !service->recovery.work)
        return FAIL_MEMORY(error);
    service->committer.registry = &service->registry;
    service->committer.policy = service->policy;
    if (!committer_start(&service->committer, loop, database, error))
        return false;
    if (!load_all(service, error)) {
        error_prefix(error, "cannot load the models in %s", folder);
        service_stop(service);
        return false;
    }
    heap_cap_tables(service->policy->most_memory);
    log_line(LOG_INFO, "version %s, vector target %s, %u model(s) in %s", LEARND_VERSION,
             simd->name, HASH_COUNT(service->registry.entries), folder);
    return true;
}

void service_stop(struct service *service)
{
    service->committer.loop_is_busy = false;
    committer_stop(&service->committer);
}

bool service_check(const struct service *service, struct error *error)
{
    return committer_check(&service->committer, error);
}

bool service_check_memory(const struct service *service, size_t more, struct error *error)
{
    size_t most = service->policy->most_memory;
    return heap_used() + more <= most || FAIL(error, ERROR_LIMIT_EXCEEDED,
                                              "the daemon is at its limit of %.4g MiB of memory; "
                                              "drop a model, or raise max_memory",
                                              (double)most / (1 << 20));
}

void service_free(struct service *service)
{
    registry_free(&service->registry);
    workspace_free(service->work);
    workspace_free(service->recovery.work);
    database_close(service->recovery.database);
    if (service->lock >= 0)
        close(service->lock);
}
