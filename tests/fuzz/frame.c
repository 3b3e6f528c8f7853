/* Any bytes on a connection: the frame reader, and the envelope of MessagePack-RPC. */
#include "daemon/learn/random.h"
#include "daemon/net/rpc.h"
#include "tests/fuzz/support/require.h"

#include <sanitizer/asan_interface.h>

/* Small, so that inputs reach them, and so that msgpack-c can afford what a header announces. */
#define LIMITS ((struct frame_limits){2048, 512})

struct verdict {
    enum frame_state state;
    struct frame frame;
    struct error error;
};

/* What has not arrived yet is poisoned, so that reading ahead is a finding. */
static struct verdict scan_in_pieces(struct text input, uint64_t seed)
{
    struct verdict verdict = {.state = FRAME_PARTIAL};
    uint64_t longest = 1 + random_bits(&seed) % 40;
    ASAN_POISON_MEMORY_REGION(input.bytes, input.size);
    for (size_t size = 0; verdict.state == FRAME_PARTIAL && size < input.size;) {
        size += 1 + random_bits(&seed) % longest;
        size = size < input.size ? size : input.size;
        ASAN_UNPOISON_MEMORY_REGION(input.bytes, size);
        verdict.state =
            frame_scan(&verdict.frame, (struct text){input.bytes, size}, LIMITS, &verdict.error);
    }
    ASAN_UNPOISON_MEMORY_REGION(input.bytes, input.size);
    return verdict;
}

static void compare_with_library(struct text input, const struct verdict *verdict)
{
    msgpack_unpacked unpacked;
    size_t used = 0;
    msgpack_unpacked_init(&unpacked);
    msgpack_unpack_return result = msgpack_unpack_next(&unpacked, input.bytes, input.size, &used);
    msgpack_unpacked_destroy(&unpacked);
    if (verdict->state == FRAME_WHOLE)
        REQUIRE(result == MSGPACK_UNPACK_SUCCESS && used == verdict->frame.size);
    else if (verdict->state == FRAME_PARTIAL)
        REQUIRE(result == MSGPACK_UNPACK_CONTINUE);
    else
        REQUIRE(result == MSGPACK_UNPACK_PARSE_ERROR);
}

static void check_scan(struct text input, uint64_t seed)
{
    struct verdict whole = {0}, pieces = scan_in_pieces(input, seed);
    whole.state = frame_scan(&whole.frame, input, LIMITS, &whole.error);
    REQUIRE(whole.state == pieces.state);
    REQUIRE(whole.state == FRAME_BROKEN || whole.frame.size == pieces.frame.size);
    if (whole.state != FRAME_BROKEN || whole.error.code != ERROR_LIMIT_EXCEEDED)
        compare_with_library(input, &whole);
}

/* A call that begins is answered with nil, since running it is the `arguments` target's job. */
static void check_reply(const struct rpc *rpc, const struct call *call, enum rpc_reading reading)
{
    struct buffer reply = {0};
    if (reading == RPC_BEGUN)
        rpc_pack_result(rpc, &(struct buffer){.bytes = "\xc0", .size = 1}, &reply);
    else
        rpc_pack_error(rpc, &call->error, &reply);
    require_well_formed(buffer_text(&reply));
    buffer_free(&reply);
}

static void check_envelopes(struct text input, const struct policy *policy)
{
    struct service service = {.policy = policy,
                              .committer = {.registry = &service.registry, .policy = policy},
                              .loader.committer = &service.committer};
    struct rpc rpc = {0};
    struct call call;
    REQUIRE(rpc_init(&rpc));
    call_init(&call, &service, NULL);
    while (input.size > 0) {
        enum rpc_reading reading = rpc_read(&rpc, input, false, &call);
        if (reading == RPC_PARTIAL)
            REQUIRE((reading = rpc_read(&rpc, input, true, &call)) == RPC_BROKEN);
        check_reply(&rpc, &call, reading);
        if (reading == RPC_BROKEN)
            break;
        size_t size = rpc_finish(&rpc);
        REQUIRE(size > 0 && size <= input.size);
        input = (struct text){input.bytes + size, input.size - size};
    }
    call_free(&call);
    rpc_free(&rpc);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct text input = {(const char *)data, size};
    if (size == 0)
        return 0;
    check_scan(input, size << 8 | data[size - 1]);
    const struct policy policies[] = {
        POLICY_DEFAULTS,
        {.most_memory = 0},
        {.tokens = &(struct token){0}}, /* which the client has not shown */
    };
    check_envelopes(input, &policies[size % COUNT_OF(policies)]);
    return 0;
}
