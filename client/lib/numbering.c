#include "client/lib/numbering.h"

#include "proto/pack.h"

#include <errno.h>
#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct counter {
    const char *model;
    uint64_t next;
    char name[]; /* what `model` points to, in the tree */
};

bool numbering_draw_name(char name[NUMBERING_NAME_SIZE], struct error *error)
{
    uint64_t bits[2];
    if (getentropy(bits, sizeof bits) < 0)
        return FAIL(error, ERROR_BAD_REQUEST, "cannot draw a random name for the source: %s",
                    strerror(errno));
    snprintf(name, NUMBERING_NAME_SIZE, "%016" PRIx64 "%016" PRIx64, bits[0], bits[1]);
    return true;
}

void numbering_pack(struct buffer *out, const char *source, uint64_t seq)
{
    pack_string(out, "source");
    pack_string(out, source);
    pack_string(out, "seq");
    pack_count(out, seq);
}

static int compare(const void *a, const void *b)
{
    return strcmp(((const struct counter *)a)->model, ((const struct counter *)b)->model);
}

static uint64_t *add_counter(struct numbering *numbering, const char *model, struct error *error)
{
    size_t size = strlen(model) + 1;
    struct counter *counter = malloc(sizeof *counter + size);
    if (counter) {
        counter->model = memcpy(counter->name, model, size);
        counter->next = 1;
        if (tsearch(counter, &numbering->counters, compare))
            return &counter->next;
    }
    free(counter);
    error_set_memory(error);
    return NULL;
}

uint64_t *numbering_next(struct numbering *numbering, const char *model, struct error *error)
{
    if (!numbering->source[0] && !numbering_draw_name(numbering->source, error))
        return NULL;
    struct counter **found =
        (struct counter **)tfind(&(struct counter){.model = model}, &numbering->counters, compare);
    return found ? &(*found)->next : add_counter(numbering, model, error);
}

void numbering_reset(struct numbering *numbering)
{
    tdestroy(numbering->counters, free);
    *numbering = (struct numbering){0};
}
