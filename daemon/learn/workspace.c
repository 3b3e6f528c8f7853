#include "daemon/learn/workspace.h"

#include <sys/mman.h>

struct workspace *workspace_new(const struct simd *simd)
{
    struct workspace *work =
        mmap(NULL, sizeof *work, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (work == MAP_FAILED)
        return NULL;
    /* Each array is used from its start, so huge pages would mostly hold nothing. */
    madvise(work, sizeof *work, MADV_NOHUGEPAGE);
    work->simd = simd;
    return work;
}

void workspace_free(struct workspace *work)
{
    if (work)
        munmap(work, sizeof *work);
}
