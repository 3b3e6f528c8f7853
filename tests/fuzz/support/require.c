#include "tests/fuzz/support/require.h"

#include "daemon/learn/checkpoint.h"
#include "proto/value.h"
#include "tests/fuzz/support/script.h"

#include <sanitizer/common_interface_defs.h>
#include <stdio.h>
#include <stdlib.h>

/* stderr is closed to silence the daemon's log, but the sanitizers' reports still get out. */
void require_failed(const char *condition, const char *file, int line)
{
    char message[400];
    snprintf(message, sizeof message, "%s:%d: not so: %s", file, line, condition);
    __sanitizer_report_error_summary(message);
    abort();
}

static void require_utf8(const msgpack_object *value)
{
    REQUIRE(value->type != MSGPACK_OBJECT_STR || text_is_utf8(value_text(value)));
    for (uint32_t i = 0; value->type == MSGPACK_OBJECT_ARRAY && i < value->via.array.size; i++)
        require_utf8(&value->via.array.ptr[i]);
    for (uint32_t i = 0; value->type == MSGPACK_OBJECT_MAP && i < value->via.map.size; i++) {
        require_utf8(&value->via.map.ptr[i].key);
        require_utf8(&value->via.map.ptr[i].val);
    }
}

void require_well_formed(struct text reply)
{
    struct script script = script_open(reply);
    msgpack_object value;
    REQUIRE(script_next_value(&script, &value) && script.rest.size == 0);
    require_utf8(&value);
    script_close(&script);
}

void require_reloadable(struct model *model)
{
    struct buffer saved = {0}, again = {0};
    struct error error;
    REQUIRE(checkpoint_save(model, &saved));
    struct model *copy = checkpoint_load(buffer_text(&saved), &error);
    REQUIRE(copy && checkpoint_save(copy, &again));
    REQUIRE(text_equal(buffer_text(&saved), buffer_text(&again)));
    model_free(copy);
    buffer_free(&saved);
    buffer_free(&again);
}
