/* Any calls on a real service: replies are well-formed, and every model can be saved and loaded. */
#include "proto/frame.h"
#include "proto/pack.h"
#include "tests/fuzz/support/awkward.h"
#include "tests/fuzz/support/require.h"
#include "tests/fuzz/support/script.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

/* Options such as `replay` can make a short script take minutes, and rightly so. */
enum { EFFORT_NS = 20000000 };

struct host {
    struct call call; /* first, so that its turn leads to the rest */
    struct service service;
    uv_loop_t loop;
    char folder[32];
    uint64_t effort;
    bool woken;
};

static void on_woken(struct turn *turn)
{
    ((struct host *)turn)->woken = true;
}

static void start(struct host *host, const struct simd *simd)
{
    struct error error;
    REQUIRE(uv_loop_init(&host->loop) == 0);
    REQUIRE(service_start(&host->service, &host->loop, host->folder, simd, &error));
    call_init(&host->call, &host->service, on_woken);
}

static void stop(struct host *host)
{
    struct error error;
    call_free(&host->call);
    service_stop(&host->service);
    uv_run(&host->loop, UV_RUN_DEFAULT);
    REQUIRE(service_check(&host->service, &error));
    REQUIRE(uv_loop_close(&host->loop) == 0);
    service_free(&host->service);
}

static enum progress run_to_end(struct host *host)
{
    for (;;) {
        host->woken = false;
        enum progress progress = call_run(&host->call);
        host->effort += host->call.effort;
        if (progress == CALL_DONE || progress == CALL_FAILED)
            return progress;
        while (progress == CALL_WAITING && !host->woken)
            uv_run(&host->loop, UV_RUN_ONCE);
    }
}

static void make_call(struct host *host, const struct script *script)
{
    struct call *call = &host->call;
    if (call_begin(call, script->method, &script->params, script->packed_params) &&
        run_to_end(host) == CALL_DONE) {
        require_well_formed(buffer_text(&call->result));
        if (call_needs_commit(call))
            committer_await(&host->service.committer);
    } else {
        REQUIRE(call->error.message[0] && text_is_utf8(text_of(call->error.message)));
        REQUIRE(call->error.code != ERROR_DAMAGED_MODEL &&
                call->error.code != ERROR_STORAGE_FAILED);
    }
    call_release(call);
    uv_run(&host->loop, UV_RUN_NOWAIT);
}

static int remove_file(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct host host = {.service.policy = &POLICY_DEFAULTS,
                        .folder = "/dev/shm/learnd-fuzz-XXXXXX"};
    struct script script = script_open((struct text){(const char *)data, size});
    REQUIRE(mkdtemp(host.folder));
    start(&host, script_workspace(size)->simd);
    while (host.effort < EFFORT_NS && script_next_call(&script))
        make_call(&host, &script);
    for (struct entry *entry = host.service.registry.oldest; entry; entry = entry->newer)
        require_reloadable(entry->model);
    stop(&host);
    REQUIRE(nftw(host.folder, remove_file, 4, FTW_DEPTH | FTW_PHYS) == 0);
    script_close(&script);
    return 0;
}

/* The bytes of the value that starts the input; none if it is not whole. */
static struct text first_value(struct text input)
{
    struct frame frame = {0};
    struct error ignored;
    bool whole = frame_scan(&frame, input, FRAME_REQUEST_LIMITS, &ignored) == FRAME_WHOLE;
    return (struct text){input.bytes, whole ? frame.size : 0};
}

/* Of an array or a map; for anything else, zero. */
static size_t header_size(uint8_t first)
{
    if (first >= 0xdc && first <= 0xdf)
        return first % 2 ? 5 : 3;
    return first >= 0x80 && first < 0xa0;
}

/* One of a script's values at any depth, or with `calls`, one of its calls. */
static struct text any_part(struct text rest, bool calls, uint64_t *random)
{
    struct text chosen = {rest.bytes, 0}, part;
    for (uint64_t count = 1; (part = first_value(rest)).size > 0; count++) {
        size_t step = calls ? 0 : header_size((uint8_t)part.bytes[0]);
        if (calls)
            part.size +=
                first_value((struct text){rest.bytes + part.size, rest.size - part.size}).size;
        chosen = random_bits(random) % count == 0 ? part : chosen;
        step = step ? step : part.size;
        rest = (struct text){rest.bytes + step, rest.size - step};
    }
    return chosen;
}

/* Most changes to single bytes would end the script there, so most mutations keep its form. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    enum { BYTES, NUMBER, VALUE, CALL, KINDS } kind = seed % KINDS;
    if (kind == BYTES)
        return LLVMFuzzerMutate(data, size, room);
    uint64_t random = seed;
    struct text script = {(char *)data, size}, old = any_part(script, kind == CALL, &random);
    struct text copied = any_part(script, kind == CALL, &random);
    size_t start = (size_t)(old.bytes - script.bytes), end = start + (kind == CALL ? 0 : old.size);
    struct buffer out = {0};
    buffer_append(&out, data, start);
    if (kind == NUMBER)
        pack_number(&out, awkward_number(&random));
    else
        buffer_append(&out, copied.bytes, copied.size);
    buffer_append(&out, data + end, size - end);
    if (out.size > 0 && out.size <= room)
        memcpy(data, out.bytes, size = out.size);
    buffer_free(&out);
    return size;
}
