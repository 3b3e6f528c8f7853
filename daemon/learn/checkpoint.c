#include "daemon/learn/checkpoint.h"

#include "daemon/learn/challenge.h"
#include "daemon/learn/late.h"
#include "proto/frame.h"

bool checkpoint_save(struct model *model, struct buffer *out)
{
    struct archive archive = {.out = out};
    recipe_pack(&model->options, model->wiring, out);
    model_archive(model, &archive);
    if (model->challenge)
        return ARCHIVE(&archive, model->challenge->state) &&
               checkpoint_save(model->challenge->challenger, out);
    return archive.state == ARCHIVE_SOUND;
}

static bool load_recipe(struct text *bytes, struct recipe *recipe, struct error *error)
{
    struct frame frame = {0};
    struct frame_limits limits = {4 * (size_t)LIMIT_OPTION_TEXT_BYTES, LIMIT_OPTION_TEXT_BYTES};
    msgpack_object map;
    msgpack_zone zone;
    if (frame_scan(&frame, *bytes, limits, error) != FRAME_WHOLE)
        return FAIL(error, ERROR_DAMAGED_MODEL, "the checkpoint's options are unreadable");
    if (!msgpack_zone_init(&zone, MSGPACK_ZONE_CHUNK_SIZE))
        return FAIL_MEMORY(error);
    bool loaded = frame_decode(bytes, &zone, &map, error) &&
                  (map.type == MSGPACK_OBJECT_MAP ||
                   FAIL(error, ERROR_DAMAGED_MODEL, "the checkpoint has no options")) &&
                  recipe_parse(recipe, &map, error);
    msgpack_zone_destroy(&zone);
    return loaded;
}

static bool check_archive(const struct archive *archive, struct error *error)
{
    if (archive->state == ARCHIVE_NO_MEMORY)
        return FAIL_MEMORY(error);
    return archive->state == ARCHIVE_SOUND ||
           FAIL(error, ERROR_DAMAGED_MODEL, "the checkpoint is malformed");
}

/* Even after a failure, the model is the caller's to free. */
static bool load_model(struct archive *archive, bool wired, struct model **model,
                       struct error *error)
{
    struct recipe recipe;
    if (!load_recipe(&archive->in, &recipe, error))
        return false;
    *model = model_new(&recipe.options, wired ? &recipe.wiring : &no_wiring);
    if (archive_allocated(archive, *model))
        model_archive(*model, archive);
    if (archive_loading(archive))
        archive_expect(archive, late_rows_are_sound(*model));
    return check_archive(archive, error);
}

static bool load_challenge(struct archive *archive, struct model *model, struct error *error)
{
    struct challenge *challenge = model->challenge = heap_zeroed(sizeof *challenge);
    if (!archive_allocated(archive, challenge) || !ARCHIVE(archive, challenge->state))
        return check_archive(archive, error);
    if (!load_model(archive, false, &challenge->challenger, error))
        return false;
    archive_expect(archive, archive->in.size == 0 && challenge_is_sound(model));
    return check_archive(archive, error);
}

struct model *checkpoint_load(struct text bytes, struct error *error)
{
    struct archive archive = {.in = bytes};
    struct model *model = NULL;
    if (load_model(&archive, true, &model, error) &&
        (archive.in.size == 0 || load_challenge(&archive, model, error)))
        return model;
    model_free(model);
    return NULL;
}

void checkpoint_archive_unwired(struct model **model, struct archive *archive)
{
    struct error error;
    if (archive->out) {
        recipe_pack(&(*model)->options, &no_wiring, archive->out);
        model_archive(*model, archive);
    } else if (archive_loading(archive) && !load_model(archive, false, model, &error)) {
        archive_allocated(archive, error.code != ERROR_OUT_OF_MEMORY);
        archive_expect(archive, false);
    }
}

struct model *checkpoint_copy(struct model *model, struct error *error)
{
    struct buffer bytes = {0};
    struct model *copy = NULL;
    if (checkpoint_save(model, &bytes) || FAIL_MEMORY(error))
        copy = checkpoint_load(buffer_text(&bytes), error);
    buffer_free(&bytes);
    return copy;
}
