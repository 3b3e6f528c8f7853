#include "client/learnctl/source.h"

#include "client/learnctl/commands.h"
#include "client/learnctl/csv.h"
#include "client/learnctl/pairs.h"

#include <inttypes.h>
#include <unistd.h>

bool source_is_file(const struct invocation *given)
{
    struct words operands = given->operands;
    return given->command->takes == TAKES_INPUT ||
           (given->command->takes == TAKES_SAMPLES && operands.count == 1 &&
            (!strchr(operands.each[0], '=') || access(operands.each[0], F_OK) == 0));
}

struct source *source_open(const struct invocation *given, struct error *error)
{
    return source_is_file(given) ? csv_source_open(given->operands.each[0], error)
                                 : pairs_source_open(given->operands);
}

void source_locate(const struct source *source, uint64_t line, struct error *error)
{
    if (source->file && line > 0)
        error_prefix(error, "%s, line %" PRIu64, source->file, line);
    else if (source->file)
        error_prefix(error, "%s", source->file);
}
