/* How far each writer's numbered rows have got, so that one sent again is not learnt again. */
#pragma once

#include "daemon/learn/archive.h"

struct sources {
    struct source *by_name; /* the one heard from longest ago comes first */
};

/* The first number not yet taken; 1 for a source that is not known. */
uint64_t sources_next_seq(const struct sources *sources, struct text name);

/* Returns where that source's highest number is kept, which lasts until the next call. A new source
 * may push out the one heard from longest ago. NULL if memory ran out. */
uint64_t *sources_enter(struct sources *sources, struct text name);

/* Raises each number to that in `from`. False if memory ran out. */
bool sources_adopt(struct sources *sources, const struct sources *from);

void sources_archive(struct sources *sources, struct archive *archive);
void sources_free(struct sources *sources);
