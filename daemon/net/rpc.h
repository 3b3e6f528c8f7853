/* MessagePack-RPC: from a connection's bytes to calls, and from finished calls to bytes. */
#pragma once

#include "daemon/api/call.h"
#include "proto/frame.h"

struct rpc {
    struct frame frame;
    msgpack_zone zone;
    msgpack_object id; /* nil if it is not known */
    bool is_notification;
    size_t spare;   /* bytes that the input's buffer has room for already */
    size_t decoded; /* bytes that the message takes in `zone` */
};

enum rpc_reading {
    RPC_PARTIAL,
    RPC_BEGUN,   /* the call is ready to run */
    RPC_REFUSED, /* the call has its error */
    RPC_BROKEN,  /* so has this, but the stream cannot be followed any further */
};

bool rpc_init(struct rpc *rpc);
void rpc_free(struct rpc *rpc);

/* Reads the message at the start of `input`. With `ended`, no more input will come. */
enum rpc_reading rpc_read(struct rpc *rpc, struct text input, bool ended, struct call *call);

/* Lets go of that message, and returns its size. */
size_t rpc_finish(struct rpc *rpc);

void rpc_pack_result(const struct rpc *rpc, const struct buffer *result, struct buffer *out);
void rpc_pack_error(const struct rpc *rpc, const struct error *error, struct buffer *out);
