#include "daemon/api/service.h"

#include "daemon/api/alarm.h"
#include "daemon/api/replay.h"
#include "daemon/api/settler.h"
#include "daemon/learn/records/station.h"
#include "daemon/learn/turns.h"
#include "daemon/log.h"
#include "daemon/models/memo.h"
#include "daemon/store/folder.h"

#include <unistd.h>

static bool enrol(void *context, const struct summary *summary)
{
    struct registry *registry = context;
    struct text name = text_of(summary->name);
    return roster_add(&registry->roster, name) && memo_heed(registry, name, summary->memo);
}

static bool read_roster(struct service *service, struct error *error)
{
    struct roster *roster = &service->registry.roster;
    roster_free(roster);
    uv_random(NULL, NULL, &roster->seed, sizeof roster->seed, 0, NULL);
    return catalogue_visit(service->database, &EVERY_MODEL, enrol, &service->registry, error);
}

static bool open_folder(struct service *service, const char *folder, struct error *error)
{
    service->lock = folder_claim(folder, error);
    service->database = service->lock >= 0 ? database_open(folder, error) : NULL;
    return service->database &&
           (read_roster(service, error) ||
            (database_mend(service->database, error) && read_roster(service, error)));
}

static bool start_threads(struct service *service, uv_loop_t *loop, struct error *error)
{
    service->committer.registry = &service->registry;
    service->committer.policy = service->policy;
    service->loader.committer = &service->committer;
    if (!clerk_start(&service->loader.rebuilder, loop, NULL, error))
        return false;
    if (committer_start(&service->committer, loop, service->database, error))
        return true;
    clerk_stop(&service->loader.rebuilder);
    return false;
}

bool service_start(struct service *service, uv_loop_t *loop, const char *folder,
                   const struct simd *simd, struct error *error)
{
    if (!open_folder(service, folder, error)) {
        error_prefix(error, "cannot use the state folder %s", folder);
        return false;
    }
    service->loader.recovery = (struct recovery){replay_journal, workspace_new(simd)};
    service->work = workspace_new(simd);
    if (!service->work || !service->loader.recovery.work)
        return FAIL_MEMORY(error);
    if (!settler_start(service, loop))
        return FAIL_MEMORY(error);
    if (!start_threads(service, loop, error)) {
        settler_stop(service);
        return false;
    }
    traces_limit(&service->traces, service->policy->most_memory);
    heap_cap_tables(service->policy->most_memory);
    log_line(LOG_INFO, "version %s, vector target %s, %zu model(s) in %s", LEARND_VERSION,
             simd->name, service->registry.roster.count, folder);
    return true;
}

void service_stop(struct service *service)
{
    settler_stop(service);
    service->committer.loop_is_busy = false;
    clerk_stop(&service->loader.rebuilder);
    committer_stop(&service->committer);
}

bool service_rewire(struct service *service, struct entry *entry, const struct wiring *wiring)
{
    const char *option = wiring_difference(wiring, entry->model->wiring);
    if (!option)
        return true;
    const struct wiring *copy = wiring_copy(wiring);
    if (!copy || !registry_route(&service->registry, text_of(entry->name), copy)) {
        wiring_free(copy);
        return false;
    }
    station_rewire(entry->model, copy);
    wiring_free(entry->model->wiring);
    entry->model->wiring = copy;
    if (!turns_are_strict(entry->model))
        pending_secure(entry->model->pending);
    entry->needs_no_hint = false;
    settler_heed(service, entry->model);
    log_line(LOG_INFO, "model %s: its %s is changed", QUOTE(text_of(entry->name)), option);
    service_save_afresh(service, entry);
    alarm_announce(service, entry->name, station_alarm(entry->model));
    return true;
}

void service_save_afresh(struct service *service, struct entry *entry)
{
    ledger_abandon_journal(&entry->ledger);
    committer_note(&service->committer, entry);
}

bool service_check(const struct service *service, struct error *error)
{
    return committer_check(&service->committer, error);
}

bool service_check_memory(const struct service *service, size_t more, struct error *error)
{
    size_t most = service->policy->most_memory;
    return heap_used() + more <= most ||
           FAIL(error, ERROR_LIMIT_EXCEEDED,
                "the daemon is at its limit of %.4g MiB of memory, for models "
                "in use and clients' messages; "
                "raise max_memory",
                (double)most / (1 << 20));
}

void service_free(struct service *service)
{
    traces_free(&service->traces);
    registry_free(&service->registry);
    workspace_free(service->work);
    workspace_free(service->loader.recovery.work);
    database_close(service->database);
    if (service->lock >= 0)
        close(service->lock);
}
