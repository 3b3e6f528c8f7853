/* Writes MessagePack into a buffer. These inline down to a few stores. */
#pragma once

#include "proto/buffer.h"
#include "proto/errors.h"

#include <math.h>
#include <msgpack.h>

static inline int pack_write(void *buffer, const char *bytes, size_t size)
{
    buffer_append(buffer, bytes, size);
    return 0;
}

#define PACKER(buffer) (&(msgpack_packer){(buffer), pack_write})

static inline void pack_nil(struct buffer *out)
{
    msgpack_pack_nil(PACKER(out));
}

static inline void pack_bool(struct buffer *out, bool value)
{
    if (value)
        msgpack_pack_true(PACKER(out));
    else
        msgpack_pack_false(PACKER(out));
}

static inline void pack_count(struct buffer *out, uint64_t value)
{
    msgpack_pack_uint64(PACKER(out), value);
}

static inline void pack_integer(struct buffer *out, int64_t value)
{
    msgpack_pack_int64(PACKER(out), value);
}

static inline void pack_number(struct buffer *out, double value)
{
    msgpack_pack_double(PACKER(out), value);
}

static inline void pack_number_or_nil(struct buffer *out, double value)
{
    if (isnan(value))
        pack_nil(out);
    else
        pack_number(out, value);
}

static inline void pack_bytes(struct buffer *out, struct text bytes)
{
    msgpack_pack_bin(PACKER(out), bytes.size);
    buffer_append(out, bytes.bytes, bytes.size);
}

static inline void pack_text(struct buffer *out, struct text text)
{
    msgpack_pack_str(PACKER(out), text.size);
    buffer_append(out, text.bytes, text.size);
}

static inline void pack_string(struct buffer *out, const char *string)
{
    pack_text(out, text_of(string));
}

static inline void pack_array(struct buffer *out, size_t count)
{
    msgpack_pack_array(PACKER(out), count);
}

static inline void pack_map(struct buffer *out, size_t count)
{
    msgpack_pack_map(PACKER(out), count);
}

static inline void pack_value(struct buffer *out, const msgpack_object *value)
{
    msgpack_pack_object(PACKER(out), *value);
}

/* Two entries of a map. */
static inline void pack_error_fields(struct buffer *out, const struct error *error)
{
    pack_string(out, "code");
    pack_string(out, error_word(error->code));
    pack_string(out, "message");
    pack_string(out, error->message);
}

static inline void pack_error(struct buffer *out, const struct error *error)
{
    pack_map(out, 2 + (size_t)(error->code == ERROR_SEQ_GAP));
    pack_error_fields(out, error);
    if (error->code == ERROR_SEQ_GAP) {
        pack_string(out, "expected");
        pack_count(out, error->expected);
    }
}
