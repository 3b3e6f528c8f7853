#include "daemon/settings/memory.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <uv.h>

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* No file, or "max" in it, is no limit. */
static uint64_t limit_in(const char *path)
{
    char line[32];
    FILE *file = fopen(path, "re");
    if (!file)
        return UINT64_MAX;
    uint64_t limit = fgets(line, sizeof line, file) ? strtoull(line, NULL, 10) : 0;
    fclose(file);
    return limit ? limit : UINT64_MAX;
}

/* A group is bound by each one above it too. libuv 1.44 reads only version 1, and one level. */
static uint64_t group_limit(const char *root, char *group, const char *file)
{
    uint64_t limit = UINT64_MAX;
    for (char *end = strchrnul(group, '\n'); end; end = strrchr(group, '/')) {
        char path[PATH_MAX];
        *end = '\0';
        if (snprintf(path, sizeof path, "%s%s/%s", root, group, file) < (int)sizeof path)
            limit = least(limit, limit_in(path));
    }
    return limit;
}

static uint64_t groups_limit(void)
{
    uint64_t limit = UINT64_MAX;
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return limit;
    for (char line[PATH_MAX], *group; fgets(line, sizeof line, groups);) {
        if (strncmp(line, "0::", 3) == 0)
            limit = least(limit, group_limit("/sys/fs/cgroup", line + 3, "memory.max"));
        else if ((group = strstr(line, ":memory:")))
            limit = least(limit, group_limit("/sys/fs/cgroup/memory", group + strlen(":memory:"),
                                             "memory.limit_in_bytes"));
    }
    fclose(groups);
    return limit;
}

size_t memory_available(void)
{
    struct rlimit space = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &space);
    return least(least(uv_get_total_memory(), groups_limit()), least(space.rlim_cur, SIZE_MAX));
}
