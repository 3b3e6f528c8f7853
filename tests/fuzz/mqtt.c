/* Any bytes as an MQTT message. */
#include "daemon/mqtt/payload.h"
#include "proto/pack.h"
#include "proto/value.h"
#include "tests/fuzz/support/require.h"

#define TOPIC "pump/7/rpm"

static void check_field(const msgpack_object_kv *field)
{
    REQUIRE(field->key.type == MSGPACK_OBJECT_STR);
    struct text name = value_text(&field->key);
    REQUIRE(name.size <= LIMIT_NAME_BYTES);
    REQUIRE(!text_is(name, "time") && !text_is(name, "timestamp") && !text_is(name, "ts"));
    REQUIRE(field->val.type != MSGPACK_OBJECT_MAP && field->val.type != MSGPACK_OBJECT_ARRAY);
}

static void check_record(const struct flat_record *record)
{
    struct buffer packed = {0};
    REQUIRE(text_is(record->stream, TOPIC) && record->values.size > 0);
    for (uint32_t i = 0; i < record->values.size; i++)
        check_field(&record->values.ptr[i]);
    pack_value(&packed, &(msgpack_object){MSGPACK_OBJECT_MAP, .via.map = record->values});
    require_well_formed(buffer_text(&packed));
    buffer_free(&packed);
}

/* Out of memory, a message would be tried for ever. */
static void check_complaint(const struct error *error)
{
    REQUIRE(error->code != ERROR_OUT_OF_MEMORY && text_is_printable(text_of(error->message)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct payload payload = {0};
    struct flat_record record;
    struct error error;
    size_t before = heap_used();
    if (!payload_read(&payload, TOPIC, (struct text){(const char *)data, size}, &error)) {
        check_complaint(&error);
        REQUIRE(!payload_has_more(&payload));
    }
    while (payload_has_more(&payload)) {
        if (payload_next(&payload, &record, &error))
            check_record(&record);
        else
            check_complaint(&error);
    }
    payload_free(&payload);
    REQUIRE(heap_used() == before);
    return 0;
}
