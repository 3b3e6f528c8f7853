#include "daemon/store/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_folder(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* A new folder survives a power cut only once its parent is synced. */
static bool make_one(const char *path)
{
    if (mkdir(path, 0700) != 0)
        return errno == EEXIST;
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    int parent = open_folder(dirname(copy));
    if (parent >= 0) {
        fsync(parent);
        close(parent);
    }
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
    /* The lock is on the folder, since closing any descriptor of the database would drop
     * SQLite's own. */
    int folder = make_all(path) ? open_folder(path) : -1;
    if (folder >= 0 && flock(folder, LOCK_EX | LOCK_NB) == 0)
        return folder;
    error_set(error, ERROR_STORAGE_FAILED, "%s",
              errno == EWOULDBLOCK ? "another learnd is using it" : strerror(errno));
    if (folder >= 0)
        close(folder);
    return -1;
}
