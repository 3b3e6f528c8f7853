/* What the daemon and its clients share: framing, quoting and addresses. */
#include "proto/address.h"
#include "proto/frame.h"
#include "proto/pack.h"
#include "tests/unit/support/chance.h"
#include "tests/unit/support/check.h"

#include <netdb.h>
#include <sys/un.h>

#define BYTES(literal) ((struct text)TEXT(literal))

enum shape {
    NIL,
    BOOLEAN,
    UNSIGNED,
    SIGNED,
    FLOAT,
    DOUBLE,
    STRING,
    BINARY,
    EXTENSION,
    ARRAY,
    MAP,
    SHAPES,
};

/* The body is random, so that a scan that strays into it goes wrong. */
static void pack_random_bytes(struct buffer *out, struct chance *chance, enum shape shape,
                              size_t size)
{
    if (shape == STRING)
        msgpack_pack_str(PACKER(out), size);
    else if (shape == BINARY)
        msgpack_pack_bin(PACKER(out), size);
    else
        msgpack_pack_ext(PACKER(out), size, 7);
    for (size_t i = 0; i < size; i++)
        buffer_append(out, &(uint8_t){(uint8_t)chance_bits(chance)}, 1);
}

static void pack_scalar(struct buffer *out, struct chance *chance, enum shape shape)
{
    static const size_t sizes[] = {0, 1, 2, 3, 4, 8, 16, 31, 32, 255, 256};
    uint64_t bits = chance_bits(chance);
    bits >>= chance_below(chance, 64);
    if (shape == NIL)
        pack_nil(out);
    else if (shape == BOOLEAN)
        pack_bool(out, bits & 1);
    else if (shape == UNSIGNED)
        msgpack_pack_uint64(PACKER(out), bits);
    else if (shape == SIGNED)
        msgpack_pack_int64(PACKER(out), -1 - (int64_t)(bits >> 1));
    else if (shape == FLOAT)
        msgpack_pack_float(PACKER(out), (float)bits);
    else if (shape == DOUBLE)
        msgpack_pack_double(PACKER(out), (double)bits);
    else
        pack_random_bytes(out, chance, shape, sizes[chance_below(chance, COUNT_OF(sizes))]);
}

/* Returns how many values must follow. */
static size_t pack_container(struct buffer *out, enum shape shape, size_t length)
{
    if (shape == ARRAY)
        pack_array(out, length);
    else
        pack_map(out, length);
    return shape == ARRAY ? length : 2 * length;
}

static void pack_random(struct buffer *out, struct chance *chance, int depth)
{
    static const size_t lengths[] = {0, 1, 2, 3, 15, 16};
    enum shape shape = chance_below(chance, depth > 0 ? SHAPES : ARRAY);
    if (shape < ARRAY) {
        pack_scalar(out, chance, shape);
        return;
    }
    size_t values = pack_container(out, shape, lengths[chance_below(chance, COUNT_OF(lengths))]);
    while (values-- > 0)
        pack_random(out, chance, depth - 1);
}

static enum frame_state scan(struct frame *frame, const struct buffer *input, size_t size)
{
    struct error error;
    return frame_scan(frame, (struct text){input->bytes, size}, FRAME_REQUEST_LIMITS, &error);
}

/* Feeds the message a byte at a time, and split in two at each of the first `splits` places.
 * Then empties the buffer. */
static void check_framing(struct buffer *message, size_t splits)
{
    size_t size = message->size;
    struct frame frame = {0};
    buffer_append(message, "\xc1", 1); /* not the message's, so not to be looked at */
    for (size_t fed = 0; fed <= size; fed++)
        assert_int_equal(scan(&frame, message, fed), fed < size ? FRAME_PARTIAL : FRAME_WHOLE);
    assert_int_equal(frame.size, size);
    for (size_t split = 0; split < size && split < splits; split++) {
        frame_reset(&frame);
        assert_int_equal(scan(&frame, message, split), FRAME_PARTIAL);
        assert_int_equal(scan(&frame, message, size + 1), FRAME_WHOLE);
        assert_int_equal(frame.size, size);
    }
    buffer_free(message);
}

TEST(a_frame_ends_where_the_packer_stopped_however_it_is_split)
{
    struct chance chance = chance_seeded(1);
    for (int round = 0; round < 2000; round++) {
        struct buffer message = {0};
        pack_random(&message, &chance, 3);
        check_framing(&message, SIZE_MAX);
    }
}

TEST(lengths_of_two_and_four_bytes_are_framed)
{
    struct chance chance = chance_seeded(2);
    for (size_t length = UINT16_MAX; length <= UINT16_MAX + 1; length++) {
        for (enum shape shape = STRING; shape < SHAPES; shape++) {
            struct buffer message = {0};
            if (shape < ARRAY)
                pack_random_bytes(&message, &chance, shape, length);
            else
                for (size_t left = pack_container(&message, shape, length); left > 0; left--)
                    pack_scalar(&message, &chance, UNSIGNED);
            check_framing(&message, 16);
        }
    }
}

static void assert_whole(struct text input, struct frame_limits limits)
{
    struct error error;
    assert_int_equal(frame_scan(&(struct frame){0}, input, limits, &error), FRAME_WHOLE);
}

static void assert_broken(struct text input, struct frame_limits limits, enum error_code code)
{
    struct error error;
    assert_int_equal(frame_scan(&(struct frame){0}, input, limits, &error), FRAME_BROKEN);
    assert_int_equal(error.code, code);
}

TEST(limits_hold_to_the_byte_and_the_value)
{
    const struct text nested = BYTES("\x92\x81\x01\x02\xa3xyz"); /* [{1: 2}, "xyz"] */
    assert_whole(nested, (struct frame_limits){.bytes = 8, .values = 4});
    assert_broken(nested, (struct frame_limits){.bytes = 7, .values = 4}, ERROR_LIMIT_EXCEEDED);
    assert_broken(nested, (struct frame_limits){.bytes = 8, .values = 3}, ERROR_LIMIT_EXCEEDED);
}

TEST(nesting_is_limited)
{
    char arrays[LIMIT_NESTING + 2] = {0};
    memset(arrays, 0x91, LIMIT_NESTING + 1);
    assert_whole((struct text){arrays + 1, sizeof arrays - 1}, FRAME_REQUEST_LIMITS);
    assert_broken((struct text){arrays, sizeof arrays}, FRAME_REQUEST_LIMITS, ERROR_LIMIT_EXCEEDED);
}

TEST(a_huge_length_is_refused_from_its_header_alone)
{
    for (const char *first = "\xc6\xc9\xdb\xdd\xdf"; *first; first++) {
        const char header[] = {*first, '\xff', '\xff', '\xff', '\xff'};
        assert_broken((struct text){header, sizeof header}, FRAME_REQUEST_LIMITS,
                      ERROR_LIMIT_EXCEEDED);
    }
}

TEST(the_unused_byte_is_refused)
{
    assert_broken(BYTES("\x92\x01\xc1"), FRAME_REQUEST_LIMITS, ERROR_BAD_MESSAGE);
}

TEST(quoting_escapes_what_a_terminal_would_obey_or_garble)
{
    static const struct {
        struct text text;
        const char *quoted;
    } cases[] = {
        {TEXT(""), "''"},
        {TEXT("température 温度"), "'température 温度'"},
        {TEXT("x\ny\0z"), "'x\\u000ay\\u0000z'"},
        {TEXT("\x1b[2J\x7f"), "'\\u001b[2J\\u007f'"},
        {TEXT("\xc2\x9b"), "'\\u009b'"},             /* a control beyond ASCII */
        {TEXT("\xe2\x80\x8f"), "'\\u200f'"},         /* turns the writing's direction */
        {TEXT("\xffz"), "'\\xffz'"},                 /* never UTF-8 */
        {TEXT("\xc0\xaf"), "'\\xc0\\xaf'"},          /* overlong */
        {TEXT("\xed\xa0\x80"), "'\\xed\\xa0\\x80'"}, /* a surrogate */
        {TEXT("z\xe6\xb8"), "'z\\xe6\\xb8'"},        /* cut short */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct quoted quoted = text_quote(cases[i].text);
        assert_string_equal(quoted.string, cases[i].quoted);
        assert_int_equal(text_is_printable(cases[i].text), !strchr(cases[i].quoted, '\\'));
    }
}

TEST(long_text_is_shortened_between_characters)
{
    static const char *const characters[] = {"z", "é", "温", "\xf0\x9f\x8c\xa1", "\n", "\xff"};
    struct chance chance = chance_seeded(3);
    for (int round = 0; round < 200; round++) {
        struct buffer text = {0};
        while (text.size < 200) {
            const char *character = characters[chance_below(&chance, COUNT_OF(characters))];
            buffer_append(&text, character, strlen(character));
        }
        struct quoted quoted = text_quote(buffer_text(&text));
        size_t size = strlen(quoted.string);
        assert_in_range(size, 40, sizeof quoted.string - 1);
        assert_string_equal(quoted.string + size - strlen("...'"), "...'");
        assert_true(text_is_printable(text_of(quoted.string)));
        buffer_free(&text);
    }
}

static struct address resolve(const char *text)
{
    struct addresses found;
    struct error error;
    assert_true(address_resolve(text, &found, &error));
    assert_int_equal(found.count, 1);
    return found.each[0];
}

static void assert_resolves(const char *text, const char *host, const char *port)
{
    struct address address = resolve(text);
    char found_host[NI_MAXHOST], found_port[NI_MAXSERV];
    assert_int_equal(getnameinfo((const struct sockaddr *)&address.socket, address.size, found_host,
                                 sizeof found_host, found_port, sizeof found_port,
                                 NI_NUMERICHOST | NI_NUMERICSERV),
                     0);
    assert_string_equal(found_host, host);
    assert_string_equal(found_port, port);
}

TEST(an_address_is_a_host_and_port)
{
    assert_resolves("127.0.0.1:7733", "127.0.0.1", "7733");
    assert_resolves("127.0.0.1:0", "127.0.0.1", "0");
    assert_resolves("[::1]:65535", "::1", "65535");
}

TEST(an_address_with_a_slash_or_no_colon_is_a_path)
{
    static const char *const paths[] = {"/run/learnd.sock", "learnd.sock", "./a:1", "./7733"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct address address = resolve(paths[i]);
        assert_int_equal(address.socket.ss_family, AF_UNIX);
        assert_string_equal(((const struct sockaddr_un *)&address.socket)->sun_path, paths[i]);
    }
}

static void assert_bad_address(const char *text)
{
    struct addresses found;
    struct error error;
    assert_false(address_resolve(text, &found, &error));
    assert_int_equal(error.code, ERROR_BAD_ADDRESS);
}

TEST(a_malformed_address_is_refused)
{
    static const char *const texts[] = {"",
                                        "7733",
                                        ":7733",
                                        "127.0.0.1:",
                                        "127.0.0.1:65536",
                                        "127.0.0.1:-1",
                                        "127.0.0.1:http",
                                        "127.0.0.1:99999999999999999999999",
                                        "[::1]"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_bad_address(texts[i]);
}

TEST(a_path_must_fit_a_socket)
{
    char path[sizeof((struct sockaddr_un){0}.sun_path) + 1] = {0};
    memset(path, '/', sizeof path - 1);
    assert_bad_address(path);
    resolve(path + 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_frame_ends_where_the_packer_stopped_however_it_is_split),
        cmocka_unit_test(lengths_of_two_and_four_bytes_are_framed),
        cmocka_unit_test(limits_hold_to_the_byte_and_the_value),
        cmocka_unit_test(nesting_is_limited),
        cmocka_unit_test(a_huge_length_is_refused_from_its_header_alone),
        cmocka_unit_test(the_unused_byte_is_refused),
        cmocka_unit_test(quoting_escapes_what_a_terminal_would_obey_or_garble),
        cmocka_unit_test(long_text_is_shortened_between_characters),
        cmocka_unit_test(an_address_is_a_host_and_port),
        cmocka_unit_test(an_address_with_a_slash_or_no_colon_is_a_path),
        cmocka_unit_test(a_malformed_address_is_refused),
        cmocka_unit_test(a_path_must_fit_a_socket),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
