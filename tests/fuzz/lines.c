/* Any bytes as line protocol. They must be read the same however they arrive, and leave the next
 * line unharmed. */
#include "daemon/lines/line.h"
#include "daemon/lines/scalar.h"
#include "proto/pack.h"
#include "tests/fuzz/support/require.h"

#include <stdlib.h>

#define LAST_LINE "\nlast x=1\n"

struct transcript {
    struct line_reader reader;
    struct buffer told;
    bool ends_well;
};

static void tell_record(struct transcript *transcript, const struct flat_record *record)
{
    REQUIRE(record->stream.size > 0 && record->values.size > 0);
    pack_text(&transcript->told, record->stream);
    pack_value(&transcript->told, &(msgpack_object){MSGPACK_OBJECT_MAP, .via.map = record->values});
    pack_count(&transcript->told, record->has_time ? (uint64_t)record->time : 0);
}

/* Returns whether it took anything. */
static bool read_line(struct transcript *transcript, struct text *unread, bool final)
{
    struct flat_record record;
    struct error error;
    size_t before = unread->size;
    enum line_reading reading = line_read(&transcript->reader, unread, final, &record, &error);
    bool waits = reading == LINE_PARTIAL || reading == LINE_UNCLOSED;
    REQUIRE(waits ? unread->size == before : unread->size < before);
    if (waits)
        return false;
    pack_count(&transcript->told, transcript->reader.number);
    transcript->ends_well = reading == LINE_RECORD && text_is(record.stream, "last");
    if (reading == LINE_RECORD)
        tell_record(transcript, &record);
    if (reading == LINE_BAD) {
        REQUIRE(text_is_printable(text_of(error.message)));
        pack_string(&transcript->told, error.message);
    }
    return true;
}

/* Each time, what is unread gets a block of just its size, so that a step beyond it is caught. */
static struct buffer transcribe(struct text input, size_t piece, int64_t unit)
{
    struct transcript transcript = {.reader.unit = unit};
    for (size_t start = 0, end = 0; end < input.size;) {
        end = input.size - end > piece ? end + piece : input.size;
        char *copy = memcpy(malloc(end - start), input.bytes + start, end - start);
        struct text unread = {copy, end - start};
        while (read_line(&transcript, &unread, end == input.size))
            continue;
        start = end - unread.size;
        line_reader_release(&transcript.reader);
        free(copy);
    }
    REQUIRE(transcript.ends_well);
    return transcript.told;
}

static void check_float(const char *text)
{
    msgpack_object value;
    const char *end = scalar_read(text, &value);
    if (end && *end == '\n' && value.type == MSGPACK_OBJECT_FLOAT64)
        REQUIRE(value.via.f64 == strtod(text, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t before = heap_used();
    struct buffer input = {0};
    buffer_append(&input, data, size);
    buffer_append(&input, LAST_LINE, sizeof LAST_LINE);
    check_float(input.bytes);
    struct text text = {input.bytes, input.size - 1};
    struct buffer whole = transcribe(text, SIZE_MAX, (int64_t)(size % 2));
    struct buffer pieces = transcribe(text, 1 + size / 16, (int64_t)(size % 2));
    REQUIRE(text_equal(buffer_text(&whole), buffer_text(&pieces)));
    buffer_free(&whole);
    buffer_free(&pieces);
    buffer_free(&input);
    REQUIRE(heap_used() == before);
    return 0;
}
