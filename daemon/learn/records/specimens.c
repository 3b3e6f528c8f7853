#include "daemon/learn/records/specimens.h"

#include "daemon/learn/random.h"
#include "proto/frame.h"
#include "proto/pack.h"
#include "proto/value.h"

enum { MOST_SPECIMENS = 1536, MOST_BYTES = 4 << 20, MOST_HALVINGS = 48, PASSES = 2 };

/* Takes the first off. False at the end, and at anything that is not a whole value. */
static bool next_specimen(struct text *rest, struct text *specimen)
{
    struct frame frame = {0};
    if (frame_scan(&frame, *rest, FRAME_REQUEST_LIMITS, &(struct error){0}) != FRAME_WHOLE)
        return false;
    *specimen = (struct text){rest->bytes, frame.size};
    *rest = (struct text){rest->bytes + frame.size, rest->size - frame.size};
    return true;
}

static void halve(struct specimens *specimens)
{
    struct buffer *packed = &specimens->packed;
    struct text rest = buffer_text(packed), each;
    packed->size = specimens->state.count = 0;
    specimens->state.halvings += specimens->state.halvings < MOST_HALVINGS;
    while (next_specimen(&rest, &each)) {
        if (random_bits(&specimens->state.random) & 1)
            continue;
        memmove(packed->bytes + packed->size, each.bytes, each.size);
        packed->size += each.size;
        specimens->state.count++;
    }
}

bool specimens_offer(struct specimens *specimens, const msgpack_object *row, double label)
{
    struct buffer *packed = &specimens->packed;
    size_t before = packed->size;
    if (random_bits(&specimens->state.random) % (UINT64_C(1) << specimens->state.halvings) != 0)
        return true;
    pack_array(packed, 2);
    pack_value(packed, row);
    pack_number(packed, label);
    if (packed->failed) {
        buffer_truncate(packed, before);
        return false;
    }
    if (++specimens->state.count >= MOST_SPECIMENS || packed->size > MOST_BYTES)
        halve(specimens);
    return true;
}

/* False only if memory ran out. */
static bool teach(struct model *model, struct text specimen, msgpack_zone *zone,
                  struct workspace *work)
{
    struct error error = {.code = ERROR_BAD_FEATURE};
    msgpack_object pair;
    if (!frame_decode(&specimen, zone, &pair, &error) || pair.type != MSGPACK_OBJECT_ARRAY ||
        pair.via.array.size != 2)
        return error.code != ERROR_OUT_OF_MEMORY;
    struct sample sample = {.x = pair.via.array.ptr, .label = pair.via.array.ptr[1], .weight = 1};
    return model_learn(model, &sample, &(struct prediction){0}, work, &error) ||
           error.code != ERROR_OUT_OF_MEMORY;
}

static bool teach_all(struct model *model, const struct specimens *specimens, msgpack_zone *zone,
                      struct workspace *work)
{
    struct text deck[MOST_SPECIMENS], rest = buffer_text(&specimens->packed);
    uint64_t random = specimens->state.random;
    size_t count = 0;
    while (count < MOST_SPECIMENS && next_specimen(&rest, &deck[count]))
        count++;
    for (int pass = 0; pass < PASSES; pass++) {
        for (size_t left = count; left > 0; left--) {
            struct text *place = &deck[random_bits(&random) % left], drawn = *place;
            *place = deck[left - 1];
            deck[left - 1] = drawn;
            if (!teach(model, drawn, zone, work))
                return false;
        }
    }
    return true;
}

struct model *specimens_teach(const struct specimens *specimens, const struct options *options,
                              struct workspace *work)
{
    struct options timeless = *options;
    timeless.history = 0;
    msgpack_zone *zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    struct model *model = zone ? model_new(&timeless, &no_wiring) : NULL;
    if (model && !teach_all(model, specimens, zone, work)) {
        model_free(model);
        model = NULL;
    }
    if (zone)
        msgpack_zone_free(zone);
    if (model && model->reservoir) /* most of its size, and of no more use */
        reservoir_clear(model->reservoir);
    return model;
}

void specimens_archive(struct specimens *specimens, struct archive *archive)
{
    struct text all = buffer_text(&specimens->packed);
    ARCHIVE(archive, specimens->state);
    if (!archive_text(archive, &all) || !archive_loading(archive) ||
        !archive_expect(archive, specimens->state.halvings <= MOST_HALVINGS))
        return;
    buffer_append(&specimens->packed, all.bytes, all.size);
    archive_allocated(archive, !specimens->packed.failed);
}

void specimens_free(struct specimens *specimens)
{
    buffer_free(&specimens->packed);
    *specimens = (struct specimens){0};
}
