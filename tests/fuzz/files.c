/* Any bytes as a file for learnctl, under flags that their count picks; and each line as a cell. */
#include "client/learnctl/commands.h"
#include "client/learnctl/read/cell.h"
#include "client/learnctl/read/samples.h"
#include "proto/calendar.h"

#include <assert.h>
#include <sys/mman.h>
#include <unistd.h>

static const char *ids[] = {"id"}, *marks[] = {"-200", "?"};

static const struct invocation flags[] = {
    {0},
    {.target = "y"},
    {.target = "Y", .missing = {marks, 2}, .ruled_out = BY_MONTH | BY_POINT},
    {.target = "1", .header = HEADER_ABSENT, .ruled_out = BY_DAY | BY_COMMA},
    {.format = FORMAT_JSONL, .ignored = {ids, 1}},
    {.format = FORMAT_LIBSVM, .target = "1"},
    {.separator = ' ', .header = HEADER_PRESENT, .skip = 1, .has_skip = true},
    {.encoding = "utf-16le"},
};

/* A row is one whole map, of text that is UTF-8 and of dates that the daemon can read. */
static void check_row(struct text packed)
{
    msgpack_unpacked row;
    struct moment moment;
    size_t used = 0;
    msgpack_unpacked_init(&row);
    msgpack_unpack_next(&row, packed.bytes, packed.size, &used);
    assert(used == packed.size && row.data.type == MSGPACK_OBJECT_MAP);
    for (uint32_t i = 0; i < row.data.via.map.size; i++) {
        const msgpack_object *value = &row.data.via.map.ptr[i].val;
        assert(value->type != MSGPACK_OBJECT_STR || text_is_utf8(value_text(value)));
        assert(value->type != MSGPACK_OBJECT_EXT || calendar_read(notation_date(value), &moment));
    }
    msgpack_unpacked_destroy(&row);
}

static void read_all(struct samples *samples)
{
    struct sample sample;
    struct error error;
    enum step step;
    for (uint64_t line = 0; (step = samples_next(samples, 0, &sample, &error)) <= STEP_BAD_ROW;
         line = sample.place.line) {
        assert(sample.place.line > line);
        if (step == STEP_ROW)
            check_row(sample.x);
        else
            assert(text_is_printable(text_of(error.message)));
    }
    assert(step != STEP_IDLE);
    samples_describe(samples, stderr);
    samples_warn(samples);
}

static void read_as_file(struct text input)
{
    char path[32];
    const char *operand = path;
    struct invocation given = flags[input.size % COUNT_OF(flags)];
    struct samples samples;
    struct error error;
    int file = memfd_create("input", 0);
    ssize_t written = write(file, input.bytes, input.size);
    assert(written == (ssize_t)input.size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    given.command = &(struct command){.takes = TAKES_INPUT};
    given.operands = (struct words){&operand, 1};
    if (samples_open(&samples, &given, &error)) {
        read_all(&samples);
        samples_close(&samples);
    }
    close(file);
}

/* In memory of its own, so that reading past it is a finding. A number is the one strtod reads. */
static void read_as_cell(const char *line)
{
    char *cell = strdup(line);
    struct readings readings;
    msgpack_object value;
    double number;
    if (cell_read_number(text_of(cell), &value) && value_number(&value, &number))
        assert(number == strtod(cell, NULL));
    notation_read(text_of(cell), BY_ANY, &readings);
    free(cell);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    read_as_file((struct text){(const char *)bytes, size});
    char *lines = strndup((const char *)bytes, size);
    for (char *rest = lines; rest;)
        read_as_cell(strsep(&rest, "\n;"));
    free(lines);
    return 0;
}
