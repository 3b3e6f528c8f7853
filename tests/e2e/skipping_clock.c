/* Preloaded, it lets a test skip idle time. The clocks run on as usual, and are ahead by as many
 * seconds as the file $SKIPPED_SECONDS says. So work still takes as long as it does. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static int (*true_clock)(clockid_t, struct timespec *);
static const volatile int64_t *skipped;

static void set_up(void)
{
    const char *path = getenv("SKIPPED_SECONDS");
    int file = path ? open(path, O_RDONLY) : -1;
    skipped = mmap(NULL, sizeof *skipped, PROT_READ, MAP_SHARED, file, 0);
    *(void **)&true_clock = dlsym(RTLD_NEXT, "clock_gettime");
    if (skipped == MAP_FAILED || !true_clock)
        abort();
    close(file);
}

int clock_gettime(clockid_t clock, struct timespec *now)
{
    if (!true_clock)
        set_up();
    int result = true_clock(clock, now);
    if (clock != CLOCK_THREAD_CPUTIME_ID && clock != CLOCK_PROCESS_CPUTIME_ID)
        now->tv_sec += *skipped;
    return result;
}
