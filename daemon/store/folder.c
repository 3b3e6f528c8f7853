#include "daemon/store/folder.h"

#include "proto/folders.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static bool make_one(const char *path)
{
    if (mkdir(path, 0700) != 0)
        return errno == EEXIST;
    folders_sync_parent(path);
    return true;
}

static bool make_all(const char *path)
{
    char prefix[PATH_MAX];
    for (const char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        snprintf(prefix, sizeof prefix, "%.*s", (int)(slash - path), path);
        if (!make_one(prefix))
            return false;
    }
    return make_one(path);
}

int folder_claim(const char *path, struct error *error)
{
    int folder = make_all(path) ? folders_lock(path) : -1;
    if (folder < 0)
        error_set(error, ERROR_STORAGE_FAILED, "%s",
                  errno == EWOULDBLOCK ? "another learnd is using it" : strerror(errno));
    return folder;
}
