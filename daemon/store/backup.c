#include "daemon/store/backup.h"

#include "daemon/store/sql.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

enum { STEP_PAGES = 1024 };

struct backup {
    int file;
    uint64_t size;
    struct database *database;
    sqlite3 *copy;
    sqlite3_backup *progress;
};

static bool fail_system(struct error *error)
{
    return FAIL(error, ERROR_STORAGE_FAILED, "%s", strerror(errno));
}

static bool open_copy(struct backup *backup, const char *live, struct error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s.backup", live);
    backup->file = open(path, O_RDONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (backup->file < 0)
        return fail_system(error);
    int result = sqlite3_open_v2(path, &backup->copy, SQLITE_OPEN_READWRITE, NULL);
    unlink(path);
    return result == SQLITE_OK
               ? sql_execute(backup->copy, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF",
                             error)
               : sql_fail(backup->copy, error);
}

struct backup *backup_begin(struct database *database, struct error *error)
{
    struct backup *backup = heap_zeroed(sizeof *backup);
    if (!backup) {
        error_set_memory(error);
        return NULL;
    }
    if (open_copy(backup, database->path, error) &&
        ((backup->progress = sqlite3_backup_init(backup->copy, "main", database->sqlite, "main")) ||
         sql_fail(backup->copy, error))) {
        backup->database = database;
        database->backups++;
        return backup;
    }
    backup_free(backup);
    return NULL;
}

bool backup_step(struct backup *backup, struct error *error)
{
    int result = sqlite3_backup_step(backup->progress, STEP_PAGES);
    if (result == SQLITE_OK)
        return true;
    sqlite3_backup_finish(backup->progress);
    backup->database->backups--;
    if (result != SQLITE_DONE)
        return sql_fail(backup->copy, error);
    off_t size = lseek(backup->file, 0, SEEK_END);
    backup->size = size > 0 ? (uint64_t)size : 0;
    return size > 0 || fail_system(error);
}

uint64_t backup_size(const struct backup *backup)
{
    return backup->size;
}

bool backup_read(const struct backup *backup, uint64_t offset, struct buffer *out,
                 struct error *error)
{
    if (!buffer_reserve(out, BACKUP_PIECE_BYTES))
        return FAIL_MEMORY(error);
    ssize_t size = pread(backup->file, out->bytes + out->size, BACKUP_PIECE_BYTES, (off_t)offset);
    out->size += size > 0 ? (size_t)size : 0;
    return size >= 0 || fail_system(error);
}

void backup_free(struct backup *backup)
{
    if (!backup)
        return;
    sqlite3_close(backup->copy);
    if (backup->file >= 0)
        close(backup->file);
    heap_free(backup);
}
