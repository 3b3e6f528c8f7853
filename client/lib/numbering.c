#include "client/lib/numbering.h"

#include "proto/pack.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

struct counter {
    struct series series;
    UT_hash_handle hh;
    char model[];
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

static struct counter *add_counter(struct numbering *numbering, struct text model,
                                   struct error *error)
{
    struct series series = {.next = 1};
    if (!numbering_draw_name(series.source, error))
        return NULL;
    struct counter *counter = malloc(sizeof *counter + model.size);
    if (counter) {
        counter->series = series;
        memcpy(counter->model, model.bytes, model.size);
        HASH_ADD_KEYPTR(hh, numbering->by_model, counter->model, (unsigned)model.size, counter);
        if (counter->hh.tbl)
            return counter;
    }
    free(counter);
    error_set_memory(error);
    return NULL;
}

struct series *numbering_find(struct numbering *numbering, const char *model, struct error *error)
{
    struct counter *counter;
    HASH_FIND_STR(numbering->by_model, model, counter);
    if (!counter)
        counter = add_counter(numbering, text_of(model), error);
    return counter ? &counter->series : NULL;
}

void numbering_retire(struct numbering *numbering, struct series *series)
{
    struct counter *counter = OWNER_OF(series, struct counter, series);
    HASH_DEL(numbering->by_model, counter); /* NOLINT(clang-analyzer-*): it cannot follow links */
    free(counter);
}

void numbering_forget(struct numbering *numbering, const char *model)
{
    struct counter *counter;
    HASH_FIND_STR(numbering->by_model, model, counter);
    if (counter)
        numbering_retire(numbering, &counter->series);
}

void numbering_free(struct numbering *numbering)
{
    while (numbering->by_model)
        numbering_retire(numbering, &numbering->by_model->series);
}
