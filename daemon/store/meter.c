#include "daemon/store/meter.h"

#include <sqlite3.h>
#include <stdatomic.h>
#include <stddef.h>

/* It follows the part of a file that belongs to the file system beneath. */
struct tap {
    sqlite3_io_methods methods;
    const sqlite3_io_methods *beneath;
};

static sqlite3_vfs metered, *beneath;
static _Atomic uint64_t bytes_written;

static struct tap *tap_of(sqlite3_file *file)
{
    return (struct tap *)((char *)file + beneath->szOsFile);
}

static int write_file(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    int result = tap_of(file)->beneath->xWrite(file, bytes, size, offset);
    if (result == SQLITE_OK)
        bytes_written += (uint64_t)size;
    return result;
}

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
                     int *granted)
{
    (void)vfs;
    int result = beneath->xOpen(beneath, name, file, flags, granted);
    if (result != SQLITE_OK)
        return result;
    struct tap *tap = tap_of(file);
    *tap = (struct tap){*file->pMethods, file->pMethods};
    tap->methods.xWrite = write_file;
    file->pMethods = &tap->methods;
    return SQLITE_OK;
}

bool meter_install(void)
{
    if (beneath || !(beneath = sqlite3_vfs_find(NULL)))
        return beneath;
    metered = *beneath;
    metered.zName = "metered";
    metered.szOsFile += (int)sizeof(struct tap);
    metered.xOpen = open_file;
    return sqlite3_vfs_register(&metered, true) == SQLITE_OK;
}

uint64_t meter_bytes_written(void)
{
    return bytes_written;
}
