#include "daemon/learn/checkpoint.h"

#include "daemon/learn/late.h"
#include "proto/frame.h"

bool checkpoint_save(struct model *model, struct buffer *out)
{
    struct archive archive = {.out = out};
    options_pack(&model->options, out);
    model_archive(model, &archive);
    return archive.state == ARCHIVE_SOUND;
}

static bool load_options(struct text *bytes, struct options *options, struct error *error)
{
    struct frame frame = {0};
    msgpack_object map;
    msgpack_zone zone;
    if (frame_scan(&frame, *bytes, (struct frame_limits){4096, 256}, error) != FRAME_WHOLE)
        return FAIL(error, ERROR_DAMAGED_MODEL, "the checkpoint's options are unreadable");
    if (!msgpack_zone_init(&zone, MSGPACK_ZONE_CHUNK_SIZE))
        return FAIL_MEMORY(error);
    bool loaded = frame_decode(bytes, &zone, &map, error) &&
                  (map.type == MSGPACK_OBJECT_MAP ||
                   FAIL(error, ERROR_DAMAGED_MODEL, "the checkpoint has no options")) &&
                  options_parse(options, &map, NULL, error);
    msgpack_zone_destroy(&zone);
    return loaded;
}

struct model *checkpoint_load(struct text bytes, struct error *error)
{
    struct options options;
    if (!load_options(&bytes, &options, error))
        return NULL;
    struct archive archive = {.in = bytes};
    struct model *model = model_new(&options);
    if (archive_allocated(&archive, model))
        model_archive(model, &archive);
    if (archive_expect(&archive, archive.in.size == 0) &&
        archive_expect(&archive, late_rows_are_sound(model)))
        return model;
    model_free(model);
    if (archive.state == ARCHIVE_NO_MEMORY)
        error_set_memory(error);
    else
        error_set(error, ERROR_DAMAGED_MODEL, "the checkpoint is malformed");
    return NULL;
}
