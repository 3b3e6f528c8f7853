#include "client/learnctl/draft.h"

#include "client/learnctl/farewell.h"
#include "proto/folders.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Where a signal handler can find them. */
static char scratch[PATH_MAX];
static volatile sig_atomic_t scratch_exists;

static void remove_scratch(void)
{
    if (scratch_exists)
        unlink(scratch);
    scratch_exists = false;
}

/* No signal may come between the file's making and the note of it. */
static int make_scratch(void)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    int descriptor = mkostemp(scratch, O_CLOEXEC);
    scratch_exists = descriptor >= 0;
    sigprocmask(SIG_SETMASK, &before, NULL);
    return descriptor;
}

static bool cannot_write(const char *path, struct error *error)
{
    return FAIL(error, ERROR_STORAGE_FAILED, "cannot write %s: %s", QUOTE(text_of(path)),
                strerror(errno));
}

/* A rename would replace a link, a device or a pipe, and not write to it. */
static bool find_place(struct draft *draft, const char *path, struct error *error)
{
    struct stat status;
    if (lstat(path, &status) < 0) {
        snprintf(draft->path, sizeof draft->path, "%s", path);
        return (errno == ENOENT && *path) || cannot_write(path, error);
    }
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return FAIL(error, ERROR_BAD_REQUEST, "%s exists, and is not a regular file",
                    QUOTE(text_of(path)));
    return realpath(path, draft->path) || cannot_write(path, error);
}

bool draft_open(struct draft *draft, const char *path, struct error *error)
{
    char copy[PATH_MAX];
    if (!find_place(draft, path, error))
        return false;
    signal(SIGXFSZ, SIG_IGN); /* so that a limit on size is an error like any other */
    farewell_arrange(remove_scratch);
    snprintf(copy, sizeof copy, "%s", draft->path);
    snprintf(scratch, sizeof scratch, "%s/.learnctl-XXXXXX", dirname(copy));
    draft->descriptor = make_scratch();
    return scratch_exists || cannot_write(path, error);
}

bool draft_write(struct draft *draft, uint64_t offset, struct text bytes, struct error *error)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t size = pwrite(draft->descriptor, bytes.bytes + done, bytes.size - done,
                              (off_t)(offset + done));
        if (size < 0)
            return cannot_write(draft->path, error);
        done += (size_t)size;
    }
    return true;
}

bool draft_publish(struct draft *draft, uint64_t size, struct error *error)
{
    if (ftruncate(draft->descriptor, (off_t)size) < 0 || fsync(draft->descriptor) < 0 ||
        rename(scratch, draft->path) < 0)
        return cannot_write(draft->path, error);
    scratch_exists = false;
    return folders_sync_parent(draft->path) ||
           FAIL(error, ERROR_STORAGE_FAILED, "%s is written, but its folder cannot be synced: %s",
                QUOTE(text_of(draft->path)), strerror(errno));
}

void draft_close(struct draft *draft)
{
    close(draft->descriptor);
    remove_scratch();
}
