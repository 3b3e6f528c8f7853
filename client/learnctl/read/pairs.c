#include "client/learnctl/read/pairs.h"

#include "client/learnctl/read/cell.h"
#include "client/learnctl/show.h"

#include <stdlib.h>

struct pairs {
    struct source source;
    bool taken;
    struct field fields[];
};

bool pairs_check(struct words words, struct error *error)
{
    for (size_t i = 0; i < words.count; i++)
        if (!strchr(words.each[i], '=') || pair_split(words.each[i]).name.size == 0)
            return FAIL(error, ERROR_BAD_REQUEST, "%s is not of the form NAME=VALUE",
                        QUOTE(text_of(words.each[i])));
    return true;
}

struct pair pair_split(const char *word)
{
    size_t size = strcspn(word, "=");
    return (struct pair){text_trim((struct text){word, size}), text_trim(text_of(word + size + 1))};
}

static enum step next(struct source *source, int wait_ms, struct record *record,
                      struct error *error)
{
    struct pairs *pairs = (struct pairs *)source;
    (void)wait_ms, (void)error;
    if (pairs->taken)
        return STEP_END;
    pairs->taken = true;
    *record = source->header;
    return STEP_ROW;
}

static void close_pairs(struct source *source)
{
    free(source);
}

struct source *pairs_source_open(struct words words)
{
    struct pairs *pairs = needed(calloc(1, sizeof *pairs + words.count * sizeof *pairs->fields));
    for (size_t i = 0; i < words.count; i++) {
        struct pair pair = pair_split(words.each[i]);
        pairs->fields[i] = (struct field){pair.name, value_of_text(pair.value)};
    }
    pairs->source = (struct source){
        .header = {.fields = pairs->fields, .count = words.count},
        .next = next,
        .close = close_pairs,
    };
    return &pairs->source;
}
