#include "proto/folders.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

static int open_folder(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

bool folders_sync_parent(const char *path)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    int parent = open_folder(dirname(copy));
    if (parent < 0)
        return false;
    bool synced = fsync(parent) == 0;
    close(parent);
    return synced;
}

/* The lock is on the folder, since closing any descriptor of the database would drop SQLite's. */
int folders_lock(const char *path)
{
    int folder = open_folder(path);
    if (folder < 0 || flock(folder, LOCK_EX | LOCK_NB) == 0)
        return folder;
    close(folder);
    return -1;
}
