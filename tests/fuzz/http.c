/* Any bytes as the body of an HTTP request, and their lines as the headers that guard it. */
#include "daemon/http/guard.h"
#include "daemon/http/translate.h"
#include "tests/fuzz/support/require.h"

static bool translate(struct text json, size_t most_memory, struct params *params)
{
    struct buffer body = {0};
    struct error error;
    buffer_append(&body, json.bytes, json.size);
    bool good = translate_request(&body, most_memory, params, &error);
    REQUIRE(good || text_is_utf8(text_of(error.message)));
    buffer_free(&body);
    return good;
}

/* Sent back as a reply and then read again, it must come to the same bytes. */
static void check_round_trip(const struct params *params)
{
    struct buffer map = params->packed, json = {0};
    struct params again = {0};
    struct error error;
    map.bytes++;
    map.size--;
    require_well_formed(buffer_text(&map));
    REQUIRE(translate_reply(&map, SIZE_MAX, &json, &error));
    REQUIRE(translate(buffer_text(&json), SIZE_MAX, &again));
    REQUIRE(text_equal(buffer_text(&again.packed), buffer_text(&params->packed)));
    params_free(&again);
    buffer_free(&json);
}

/* Spaces make it too long to be spared the limit, which the parser then meets at any point. */
static void check_with_little_memory(struct text json)
{
    static char padded[2 * TRANSLATE_SMALL_BYTES];
    struct params params = {0};
    size_t size = json.size + TRANSLATE_SMALL_BYTES;
    if (size > sizeof padded)
        return;
    memset(padded, ' ', size);
    memcpy(padded, json.bytes, json.size);
    translate((struct text){padded, size}, heap_used() + size + json.size % 4 * 9000, &params);
    params_free(&params);
}

static void check_guard(struct text input)
{
    struct buffer copy = {0};
    struct error error;
    buffer_append(&copy, input.bytes, input.size);
    buffer_append(&copy, "", 1);
    char *rest = copy.bytes;
    struct claims claims;
    claims.host = strsep(&rest, "\n");
    claims.origin = strsep(&rest, "\n");
    claims.fetch_site = strsep(&rest, "\n");
    claims.authorization = claims.fetch_dest = rest;
    bool own = guard_check_site(&claims, NULL, &error);
    REQUIRE(!own || !claims.origin || strcasestr(claims.origin, claims.host));
    if (guard_grant(&claims, NULL, &error))
        REQUIRE(strcasestr(claims.host, "localhost") || strchr("[0123456789", claims.host[0]));
    REQUIRE(!guard_grant(&claims, &(struct token){0}, &error));
    buffer_free(&copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct text input = {(const char *)data, size};
    struct params params = {0};
    check_guard(input);
    size_t before = heap_used();
    if (translate(input, SIZE_MAX, &params)) {
        check_round_trip(&params);
        check_with_little_memory(input);
    }
    params_free(&params);
    REQUIRE(heap_used() == before);
    return 0;
}
