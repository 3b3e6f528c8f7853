#include "tests/faults/plan.h"

#include "proto/heap.h"
#include "proto/text.h"

#include <execinfo.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static enum fault planned;
static unsigned long first;
static atomic_ulong chances;
static atomic_bool lasting;

/* addr2line tells where it was. */
static void log_strike(void)
{
    void *frames[16];
    fputs("fault: struck\n", stderr);
    backtrace_symbols_fd(frames, backtrace(frames, COUNT_OF(frames)), STDERR_FILENO);
}

bool fault_strikes(enum fault fault)
{
    if (fault != planned)
        return false;
    unsigned long number = ++chances;
    if (number == first)
        log_strike();
    return number == first || (number > first && lasting);
}

static void release(int signal)
{
    (void)signal;
    lasting = false;
}

static enum fault fault_named(const char *name)
{
    static const char *const names[] = {
        [FAULT_ALLOCATION] = "allocation",
        [FAULT_IO_ERROR] = "io_error",
        [FAULT_DISK_FULL] = "disk_full",
        [FAULT_CRASH] = "crash",
    };
    for (size_t i = FAULT_NONE + 1; name && i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return (enum fault)i;
    return FAULT_NONE;
}

__attribute__((constructor)) static void begin(void)
{
    const char *at = getenv("FAULT_AT");
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = release, .sa_flags = SA_RESTART}, NULL);
    allocation_install();
    disk_install(!getenv("FAULT_NO_SYNC"));
    first = at ? strtoul(at, NULL, 10) : 0;
    lasting = getenv("FAULT_LASTS") != NULL;
    planned = fault_named(getenv("FAULT"));
}

__attribute__((destructor)) static void report(void)
{
    fprintf(stderr, "fault: %lu chances, %zu bytes leaked\n", (unsigned long)chances,
            heap_used() + (size_t)sqlite3_memory_used());
}
