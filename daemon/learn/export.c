#include "daemon/learn/export.h"

#include "daemon/learn/checkpoint.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct header {
    char magic[8];
    uint32_t format;
};

static const struct header ours = {"LRNDMODL", LEARND_FORMAT};

bool export_save(struct model *model, struct buffer *out)
{
    buffer_append(out, &ours, sizeof ours);
    if (!checkpoint_save(model, out))
        return false;
    uint64_t checksum = XXH3_64bits(out->bytes, out->size);
    buffer_append(out, &checksum, sizeof checksum);
    return !out->failed;
}

static bool check(struct text bytes, struct error *error)
{
    struct header header;
    uint64_t checksum;
    if (bytes.size < sizeof header + sizeof checksum ||
        memcmp(bytes.bytes, ours.magic, sizeof ours.magic) != 0)
        return FAIL(error, ERROR_BAD_EXPORT, "the data is not an exported model");
    memcpy(&header, bytes.bytes, sizeof header);
    memcpy(&checksum, bytes.bytes + bytes.size - sizeof checksum, sizeof checksum);
    if (header.format != ours.format)
        return FAIL(error, ERROR_BAD_EXPORT,
                    "the export has format %u and this learnd reads format %u; it needs a newer "
                    "learnd, or is damaged",
                    header.format, ours.format);
    return checksum == XXH3_64bits(bytes.bytes, bytes.size - sizeof checksum) ||
           FAIL(error, ERROR_BAD_EXPORT,
                "the export fails its checksum: it is cut short or damaged");
}

struct model *export_load(struct text bytes, struct error *error)
{
    if (!check(bytes, error))
        return NULL;
    struct model *model = checkpoint_load(
        (struct text){bytes.bytes + sizeof ours, bytes.size - sizeof ours - sizeof(uint64_t)},
        error);
    if (!model && error->code != ERROR_OUT_OF_MEMORY)
        error->code = ERROR_BAD_EXPORT;
    return model;
}
