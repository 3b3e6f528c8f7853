#include "daemon/net/rpc.h"

#include "daemon/net/tls.h"
#include "proto/pack.h"
#include "proto/value.h"

/* Enough for a usual single sample, so that decoding one allocates nothing. */
enum { ZONE_BYTES = 2048 };

enum {
    STRANGER_BYTES = 4 << 10, /* the longest message before a token has been shown */
    SMALL_BYTES = 64 << 10,   /* up to this size, a message is read however full memory is */
};

/* What msgpack-c holds for all the calls under way. It is not in heap_used. */
static size_t all_decoded;

static void set_decoded(struct rpc *rpc, size_t bytes)
{
    all_decoded += bytes - rpc->decoded;
    rpc->decoded = bytes;
}

bool rpc_init(struct rpc *rpc)
{
    return msgpack_zone_init(&rpc->zone, ZONE_BYTES);
}

void rpc_free(struct rpc *rpc)
{
    set_decoded(rpc, 0);
    if (rpc->zone.chunk_list.head)
        msgpack_zone_destroy(&rpc->zone);
}

static bool is_count(const msgpack_object *value)
{
    return value->type == MSGPACK_OBJECT_POSITIVE_INTEGER;
}

/* A request that cannot be decoded is still answered under its id. */
static void salvage_id(struct rpc *rpc, struct text input)
{
    static const char request[] = {(char)0x94, RPC_REQUEST};
    struct error ignored;
    struct frame frame = {0};
    if (input.size <= sizeof request || memcmp(input.bytes, request, sizeof request) != 0)
        return;
    input = (struct text){input.bytes + sizeof request, input.size - sizeof request};
    if (frame_scan(&frame, input, (struct frame_limits){9, 0}, &ignored) != FRAME_WHOLE ||
        !frame_decode(&input, &rpc->zone, &rpc->id, &ignored) || !is_count(&rpc->id))
        rpc->id.type = MSGPACK_OBJECT_NIL;
}

/* Finds the method, which the params follow. NULL if this is no request or notification. */
static const msgpack_object *open_envelope(struct rpc *rpc, const msgpack_object *message)
{
    if (message->type != MSGPACK_OBJECT_ARRAY || message->via.array.size < 3)
        return NULL;
    const msgpack_object *parts = message->via.array.ptr;
    uint32_t size = message->via.array.size;
    if (!is_count(&parts[0]))
        return NULL;
    rpc->is_notification = size == 3 && parts[0].via.u64 == RPC_NOTIFICATION;
    if (rpc->is_notification)
        return &parts[1];
    if (size != 4 || parts[0].via.u64 != RPC_REQUEST || !is_count(&parts[1]))
        return NULL;
    rpc->id = parts[1];
    return &parts[2];
}

/* Asked at each read, since nothing is set aside for what a message has only announced. */
static bool check_room(const struct rpc *rpc, struct text input, struct service *service,
                       struct error *error)
{
    const struct frame *frame = &rpc->frame;
    size_t missing = frame->size > input.size ? frame->size - input.size : 0;
    size_t decoded = frame->values * sizeof(msgpack_object);
    size_t needed = all_decoded + missing + decoded, most = service->policy->most_memory;
    if (needed <= most)
        loader_make_room(&service->loader, needed);
    return heap_used() + needed - rpc->spare <= most ||
           FAIL(error, ERROR_LIMIT_EXCEEDED,
                "a message that needs %zu KiB does not fit under max_memory, which is %zu MiB; "
                "send smaller batches, or raise it",
                (frame->size + decoded) >> 10, most >> 20);
}

static enum frame_state scan_for_stranger(struct rpc *rpc, struct text input, struct error *error)
{
    struct frame_limits limits = {STRANGER_BYTES, STRANGER_BYTES};
    enum frame_state state = frame_scan(&rpc->frame, input, limits, error);
    if (state == FRAME_BROKEN && error->code == ERROR_LIMIT_EXCEEDED)
        error_set(error, ERROR_UNAUTHENTICATED,
                  "this daemon needs a token; call auth first, in at most %d bytes",
                  STRANGER_BYTES);
    return state;
}

static enum frame_state scan(struct rpc *rpc, struct text input, struct call *call)
{
    if (call->grant->right == RIGHT_NONE)
        return scan_for_stranger(rpc, input, &call->error);
    enum frame_state state = frame_scan(&rpc->frame, input, FRAME_REQUEST_LIMITS, &call->error);
    if (state != FRAME_BROKEN && rpc->frame.size > SMALL_BYTES &&
        !check_room(rpc, input, call->service, &call->error))
        return FRAME_BROKEN;
    return state;
}

static void explain_stray(const msgpack_object *message, struct text input, struct error *error)
{
    if (input.size > 1 && tls_is_greeting(input))
        error_set(error, ERROR_TLS, "the client speaks TLS, and this port does not");
    else
        error_set(error, ERROR_BAD_MESSAGE,
                  "this port speaks MessagePack-RPC: send [0, id, method, params] or "
                  "[2, method, params], not %s",
                  DESCRIBE(message));
}

enum rpc_reading rpc_read(struct rpc *rpc, struct text input, bool ended, struct call *call)
{
    enum frame_state state = scan(rpc, input, call);
    if (state == FRAME_PARTIAL && !ended)
        return RPC_PARTIAL;
    if (state == FRAME_PARTIAL)
        error_set(&call->error, ERROR_BAD_MESSAGE, "the input ended in the middle of a message");

    msgpack_object message;
    struct text whole = {input.bytes, rpc->frame.size};
    if (state != FRAME_WHOLE || !frame_decode(&whole, &rpc->zone, &message, &call->error)) {
        salvage_id(rpc, input);
        return RPC_BROKEN;
    }
    set_decoded(rpc, rpc->frame.values * sizeof message);
    const msgpack_object *method = open_envelope(rpc, &message);
    if (!method) {
        explain_stray(&message, input, &call->error);
        return RPC_BROKEN;
    }
    if (method->type != MSGPACK_OBJECT_STR) {
        error_set(&call->error, ERROR_BAD_REQUEST, "the method is %s; it must be a string",
                  DESCRIBE(method));
        return RPC_REFUSED;
    }
    struct text name = value_text(method);
    struct text params = {name.size ? name.bytes + name.size : whole.bytes, 0};
    params.size = (size_t)(whole.bytes - params.bytes);
    return call_begin(call, name, method + 1, params) ? RPC_BEGUN : RPC_REFUSED;
}

size_t rpc_finish(struct rpc *rpc)
{
    size_t size = rpc->frame.size;
    rpc->id.type = MSGPACK_OBJECT_NIL;
    rpc->is_notification = false;
    set_decoded(rpc, 0);
    frame_reset(&rpc->frame);
    msgpack_zone_clear(&rpc->zone);
    return size;
}

static void pack_envelope(const struct rpc *rpc, struct buffer *out)
{
    pack_array(out, 4);
    pack_count(out, RPC_REPLY);
    if (is_count(&rpc->id))
        pack_count(out, rpc->id.via.u64);
    else
        pack_nil(out);
}

void rpc_pack_result(const struct rpc *rpc, const struct buffer *result, struct buffer *out)
{
    pack_envelope(rpc, out);
    pack_nil(out);
    buffer_append(out, result->bytes, result->size);
    out->failed |= result->failed;
}

void rpc_pack_error(const struct rpc *rpc, const struct error *error, struct buffer *out)
{
    pack_envelope(rpc, out);
    pack_error(out, error);
    pack_nil(out);
}
