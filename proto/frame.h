/* Finds where a MessagePack message ends, without allocating.
 *
 * msgpack-c reserves memory from a header alone, so five bytes could cost gigabytes. A message is
 * decoded only after this walk has seen all of it within the limits. */
#pragma once

#include "proto/errors.h"
#include "proto/limits.h"
#include "proto/text.h"

#include <msgpack.h>

enum rpc_kind { RPC_REQUEST, RPC_REPLY, RPC_NOTIFICATION };

/* Zeroed at first, and reset between messages. It remembers its place, so no byte is walked twice.
 */
struct frame {
    size_t size;   /* as far as is known; exact once the message is whole */
    size_t values; /* announced by the headers so far */
    uint32_t depth;
    uint64_t unread[LIMIT_NESTING + 1]; /* values left in each open container */
};

static inline void frame_reset(struct frame *frame)
{
    frame->size = frame->values = frame->depth = 0;
}

struct frame_limits {
    size_t bytes, values;
};

#define FRAME_REQUEST_LIMITS ((struct frame_limits){LIMIT_MESSAGE_BYTES, LIMIT_MESSAGE_VALUES})

enum frame_state { FRAME_PARTIAL, FRAME_WHOLE, FRAME_BROKEN };

/* `input` starts at the message's first byte and may run past its last. */
enum frame_state frame_scan(struct frame *frame, struct text input, struct frame_limits limits,
                            struct error *error);

/* Decodes the first value of `input`, which is known to be whole, and steps past it. The value
 * points into `input` and into `zone`, whose earlier contents are dropped. */
bool frame_decode(struct text *input, msgpack_zone *zone, msgpack_object *value,
                  struct error *error);
