#include "daemon/api/service.h"

#include "daemon/api/call.h"
#include "daemon/log.h"
#include "daemon/models/recovery.h"
#include "daemon/store/folder.h"

#include <unistd.h>

bool service_start(struct service *service, uv_loop_t *loop, const char *folder,
                   const struct simd *simd, struct error *error)
{
    service->lock = folder_claim(folder, error);
    service->database = service->lock >= 0 ? database_open(folder, error) : NULL;
    if (!service->database) {
        error_prefix(error, "cannot use the state folder %s", folder);
        return false;
    }
    service->work = workspace_new(simd);
    if (!service->work)
        return FAIL_MEMORY(error);
    if (!committer_start(&service->committer, loop, service->database, &service->registry, error))
        return false;
    if (!recovery_load(&service->committer, call_replay, service, error)) {
        error_prefix(error, "cannot load the models in %s", folder);
        service_stop(service);
        return false;
    }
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

void service_free(struct service *service)
{
    registry_free(&service->registry);
    workspace_free(service->work);
    database_close(service->database);
    if (service->lock >= 0)
        close(service->lock);
}
