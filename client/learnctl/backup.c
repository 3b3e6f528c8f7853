/* learnctl backup: fetches a copy of the daemon's database, and makes a state folder of it. */
#include "client/learnctl/commands.h"
#include "client/learnctl/draft.h"
#include "client/learnctl/json.h"
#include "client/learnctl/show.h"
#include "proto/folders.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define DATABASE "learnd.db"

enum { MOST_ATTEMPTS = 3 };

static bool cannot_use(const char *path, const char *cause, struct error *error)
{
    return FAIL(error, ERROR_STORAGE_FAILED, "cannot back up into %s: %s", QUOTE(text_of(path)),
                cause);
}

/* Takes the lock that a daemon does, so that none runs there now or starts meanwhile. */
static int claim_folder(const char *path, bool *made, struct error *error)
{
    *made = mkdir(path, 0700) == 0;
    bool exists = *made ? folders_sync_parent(path) : errno == EEXIST;
    int folder = exists ? folders_lock(path) : -1;
    if (folder < 0)
        cannot_use(path,
                   errno == EWOULDBLOCK ? "a learnd, or another backup, is using it"
                                        : strerror(errno),
                   error);
    return folder;
}

/* An earlier backup and the only state of a stopped daemon look alike. */
static bool check_vacant(int folder, const char *path, struct error *error)
{
    return faccessat(folder, DATABASE, F_OK, AT_SYMLINK_NOFOLLOW) < 0 ||
           cannot_use(path,
                      "it already holds a " DATABASE ", a stopped daemon's state or an earlier "
                      "backup; choose another folder, or give --replace to overwrite it for good",
                      error);
}

/* SQLite would apply an old log to the new file. But a log is part of the database beside it, and
 * the two cannot be replaced in one step; so only a log that means nothing is removed. */
static bool clear_logs(int folder, const char *path, struct error *error)
{
    static const char *const logs[] = {DATABASE "-wal", DATABASE "-journal"};
    bool has_database = faccessat(folder, DATABASE, F_OK, 0) == 0;
    for (size_t i = 0; i < COUNT_OF(logs); i++) {
        struct stat status;
        if (has_database && fstatat(folder, logs[i], &status, 0) == 0 && status.st_size > 0)
            return cannot_use(path,
                              "it holds the state of a learnd that did not stop cleanly; "
                              "choose another folder, or empty this one",
                              error);
        if (unlinkat(folder, logs[i], 0) < 0 && errno != ENOENT)
            return cannot_use(path, strerror(errno), error);
    }
    return true;
}

static bool fetch(struct session *session, struct draft *draft, uint64_t *size)
{
    uint64_t offset = 0;
    do {
        struct buffer *out = session_begin(session, "backup", 1);
        pack_string(out, "offset");
        pack_count(out, offset);
        const msgpack_object *result = session_call(session);
        if (!result)
            return false;
        struct text piece = reply_bytes(result, "data");
        *size = offset == 0 ? reply_count(result, "size") : *size;
        if (piece.size == 0 || piece.size > *size - offset || reply_count(result, "size") != *size)
            return FAIL(&session->error, ERROR_BAD_MESSAGE, "the backup's pieces do not add up");
        if (!draft_write(draft, offset, piece, &session->error))
            return false;
        offset += piece.size;
    } while (offset < *size);
    return true;
}

/* The daemon's copy goes with the connection, so after an outage it starts again. */
static bool fetch_whole(struct session *session, struct draft *draft, uint64_t *size)
{
    for (int attempt = 1;; attempt++) {
        unsigned outages = session->outages;
        if (fetch(session, draft, size))
            return true;
        if (session->outages == outages || !session_failed_with(session, ERROR_BAD_REQUEST))
            return false;
        if (attempt == MOST_ATTEMPTS)
            return FAIL(&session->error, ERROR_CONNECTION,
                        "the connection was lost in each of %d attempts", MOST_ATTEMPTS);
    }
}

static bool write_database(struct session *session, const char *folder, uint64_t *size)
{
    struct draft draft;
    char path[PATH_MAX + sizeof DATABASE];
    snprintf(path, sizeof path, "%s/" DATABASE, folder);
    if (!draft_open(&draft, path, &session->error))
        return false;
    bool done = fetch_whole(session, &draft, size) && draft_publish(&draft, *size, &session->error);
    draft_close(&draft);
    return done;
}

static void print_backed_up(const struct invocation *given, const char *folder, uint64_t size)
{
    if (given->json) {
        json_print(json_pack("{sI}", "size", (json_int_t)size));
        return;
    }
    printf("Backed up %s bytes. To run from them: learnd --state", COUNT(size));
    show_argument(text_of(folder));
    putchar('\n');
}

bool command_backup(struct session *session)
{
    const char *path = session->given->operands.each[0];
    uint64_t size = 0;
    bool made;
    int folder = claim_folder(path, &made, &session->error);
    if (folder < 0)
        return false;
    bool done = (session->given->replace || check_vacant(folder, path, &session->error)) &&
                clear_logs(folder, path, &session->error) && write_database(session, path, &size);
    if (!done && made)
        rmdir(path);
    close(folder);
    if (done)
        print_backed_up(session->given, path, size);
    return done;
}
