#include "daemon/settings/credential.h"

#include "daemon/settings/settings.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void name_credential(const char *path, char name[NAME_MAX + 1])
{
    snprintf(name, NAME_MAX + 1, "%s", path + 1);
    while ((name = strchr(name, '/')))
        *name = '_';
}

static bool is_before(struct timespec a, struct timespec b)
{
    return a.tv_sec < b.tv_sec || (a.tv_sec == b.tv_sec && a.tv_nsec < b.tv_nsec);
}

/* Unlike the time of modification, that of change cannot be set back, and moves with a rename. */
static enum freshness freshness_of(const char *copy_path, const char *path)
{
    struct stat copy, file, link;
    if (stat(copy_path, &copy) != 0)
        return MAY_HAVE_CHANGED;
    if (strcmp(copy_path, path) == 0 || stat(path, &file) != 0 || lstat(path, &link) != 0)
        return NOT_SEEN_TO_CHANGE;
    bool same = file.st_size == copy.st_size && is_before(file.st_ctim, copy.st_mtim) &&
                is_before(link.st_ctim, copy.st_mtim);
    return same ? UNCHANGED : MAY_HAVE_CHANGED;
}

static bool check_freshness(const char *copy, const char *path, enum freshness demanded,
                            struct error *error)
{
    return freshness_of(copy, path) >= demanded ||
           MISTAKE(error,
                   "%s may have changed, and the service gets to read it only as it starts; run "
                   "`systemctl restart learnd`",
                   path);
}

bool credential_locate(const char *path, enum freshness demanded, char found[PATH_MAX],
                       struct error *error)
{
    const char *folder = getenv("CREDENTIALS_DIRECTORY");
    char name[NAME_MAX + 1];
    snprintf(found, PATH_MAX, "%s", path);
    if (!folder || path[0] != '/')
        return true;
    if (access(path, R_OK) == 0 || errno != EACCES)
        return strstr(path, folder) != path || check_freshness(path, path, demanded, error);
    name_credential(path, name);
    snprintf(found, PATH_MAX, "%s/%s", folder, name);
    if (!check_freshness(found, path, demanded, error))
        return false;
    return access(found, R_OK) == 0 ||
           MISTAKE(error,
                   "the service may not read %s; with `systemctl edit learnd`, add "
                   "LoadCredential=%s:%s under [Service]",
                   path, name, path);
}

/* Less is demanded of the key: an old one lets no one in, and does not fit a new certificate. */
bool credential_locate_certificates(const struct certificates *named, enum freshness demanded,
                                    struct certificates *found, struct error *error)
{
    enum freshness of_key = demanded == UNCHANGED ? NOT_SEEN_TO_CHANGE : demanded;
    return credential_locate(named->certificate, demanded, found->certificate, error) &&
           credential_locate(named->key, of_key, found->key, error) &&
           credential_locate(named->authority, demanded, found->authority, error);
}
