#include "client/learnctl/read/source.h"

#include "client/learnctl/commands.h"
#include "client/learnctl/read/format.h"
#include "client/learnctl/read/jsonl.h"
#include "client/learnctl/read/libsvm.h"
#include "client/learnctl/read/pairs.h"
#include "client/learnctl/read/table.h"

#include <inttypes.h>
#include <unistd.h>

bool source_is_file(const struct invocation *given)
{
    struct words operands = given->operands;
    return given->command->takes == TAKES_INPUT ||
           (given->command->takes == TAKES_SAMPLES && operands.count == 1 &&
            (!strchr(operands.each[0], '=') || access(operands.each[0], F_OK) == 0));
}

static bool skip_lines(struct lines *lines, uint64_t count, struct error *error)
{
    struct text line;
    enum step step = STEP_ROW;
    while (lines->number < count && step == STEP_ROW)
        step = lines_next(lines, WAIT_FOR_EVER, &line, error);
    return step == STEP_END ? FAIL(error, ERROR_BAD_OPTION, "--skip leaves nothing of it")
                            : step == STEP_ROW;
}

/* The reader starts as a copy of `base`. A failure's line is left in the header of that. */
static struct source *open_reader(struct source *base, const struct invocation *given,
                                  struct error *error)
{
    if (!lines_open(&base->lines, given->operands.each[0], given->encoding, error) ||
        !skip_lines(&base->lines, given->skip, error) || !format_find(base, given, error))
        return NULL;
    return base->format == FORMAT_JSONL    ? jsonl_open(base)
           : base->format == FORMAT_LIBSVM ? libsvm_open(base)
                                           : table_open(base, given, error);
}

struct source *source_open(const struct invocation *given, struct error *error)
{
    if (!source_is_file(given))
        return pairs_source_open(given->operands);
    const char *path = given->operands.each[0];
    struct source base = {.file = strcmp(path, "-") == 0 ? "standard input" : path};
    struct source *source = open_reader(&base, given, error);
    if (!source) {
        source_locate(&base, base.header.line, error);
        lines_close(&base.lines);
    }
    return source;
}

void source_close(struct source *source)
{
    lines_close(&source->lines);
    source->close(source);
}

void source_locate(const struct source *source, uint64_t line, struct error *error)
{
    if (source->file && line > 0)
        error_prefix(error, "%s, line %" PRIu64, source->file, line);
    else if (source->file)
        error_prefix(error, "%s", source->file);
}
