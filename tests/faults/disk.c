/* SQLite's default VFS, on a disk that can fail and can lose power.
 *
 * Before a sector of FILE changes, what it held is added to FILE.unsynced, which a sync empties.
 * After a kill the test plays the power cut, by undoing as much of that list as it likes. Or it
 * leaves the list to the next daemon, as the kernel keeps a killed program's writes. */
#include "tests/faults/plan.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { SECTOR = 512, SYNC_US = 500 };

struct undo {
    int64_t change; /* the same for the sectors of one write */
    int64_t file_size, offset;
    char sector[SECTOR];
};

/* Lies behind the real VFS's own part of a file. */
struct shim {
    sqlite3_io_methods methods;
    const sqlite3_io_methods *real;
    int list; /* -1 for a temporary file */
};

static sqlite3_vfs *real_vfs;
static bool syncs_honoured;

static struct shim *shim_of(sqlite3_file *file)
{
    return (struct shim *)((char *)file + real_vfs->szOsFile);
}

static sqlite3_int64 size_of(sqlite3_file *file)
{
    sqlite3_int64 size = 0;
    file->pMethods->xFileSize(file, &size);
    return size;
}

static void remember(sqlite3_file *file, int64_t from, int64_t to)
{
    int list = shim_of(file)->list;
    if (list < 0)
        return;
    off_t end = lseek(list, 0, SEEK_END);
    end -= end % (off_t)sizeof(struct undo); /* a kill may have cut the last one short */
    struct undo undo = {.change = end, .file_size = size_of(file)};
    for (undo.offset = from - from % SECTOR; undo.offset < to; undo.offset += SECTOR) {
        file->pMethods->xRead(file, undo.sector, SECTOR, undo.offset);
        if (pwrite(list, &undo, sizeof undo, end) != sizeof undo)
            abort();
        end += (off_t)sizeof undo;
    }
}

static int planned_result(int io_error)
{
    if (fault_strikes(FAULT_CRASH))
        raise(SIGKILL);
    bool full = fault_strikes(FAULT_DISK_FULL);
    if (!full && !fault_strikes(FAULT_IO_ERROR))
        return SQLITE_OK;
    errno = full ? ENOSPC : EIO;
    return full ? SQLITE_FULL : io_error;
}

/* A write that fails gets halfway. */
static int write_file(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    int planned = planned_result(SQLITE_IOERR_WRITE);
    remember(file, offset, offset + size);
    int result = shim_of(file)->real->xWrite(file, bytes, planned ? size / 2 : size, offset);
    return planned ? planned : result;
}

static int truncate_file(sqlite3_file *file, sqlite3_int64 size)
{
    int planned = planned_result(SQLITE_IOERR_TRUNCATE);
    if (planned)
        return planned;
    remember(file, size, size_of(file));
    return shim_of(file)->real->xTruncate(file, size);
}

/* It takes a while, so that many kills find writes unsynced. */
static int sync_file(sqlite3_file *file, int flags)
{
    int planned = planned_result(SQLITE_IOERR_FSYNC), list = shim_of(file)->list;
    (void)flags;
    usleep(SYNC_US);
    if (!planned && syncs_honoured && list >= 0 && ftruncate(list, 0) != 0)
        abort();
    return planned;
}

static int close_file(sqlite3_file *file)
{
    if (shim_of(file)->list >= 0)
        close(shim_of(file)->list);
    return shim_of(file)->real->xClose(file);
}

static int open_list(sqlite3_file *file, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s.unsynced", name);
    int stale = size_of(file) == 0 ? O_TRUNC : 0; /* that of a deleted file of the same name */
    int list = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | stale, 0600);
    if (list < 0)
        abort();
    return list;
}

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
                     int *out_flags)
{
    (void)vfs;
    int result = real_vfs->xOpen(real_vfs, name, file, flags, out_flags);
    if (result != SQLITE_OK)
        return result;
    struct shim *shim = shim_of(file);
    *shim = (struct shim){*file->pMethods, file->pMethods, name ? open_list(file, name) : -1};
    shim->methods.xWrite = write_file;
    shim->methods.xTruncate = truncate_file;
    shim->methods.xSync = sync_file;
    shim->methods.xClose = close_file;
    file->pMethods = &shim->methods;
    return SQLITE_OK;
}

void disk_install(bool honours_syncs)
{
    static sqlite3_vfs vfs;
    syncs_honoured = honours_syncs;
    real_vfs = sqlite3_vfs_find(NULL);
    vfs = *real_vfs;
    vfs.zName = "faulty";
    vfs.szOsFile += (int)sizeof(struct shim);
    vfs.xOpen = open_file;
    sqlite3_vfs_register(&vfs, true);
}
