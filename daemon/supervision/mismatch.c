#include "daemon/supervision/mismatch.h"

#include "daemon/log.h"
#include "daemon/models/names.h"

/* Where a model once started from is only history, but a template goes on using it. */
const char *mismatch_find(const struct declaration *declaration, const struct entry *entry)
{
    const struct buffer *origin = &entry->model->origin;
    if (declaration->seed[0])
        return origin->size && text_is(buffer_text(origin), declaration->seed) ? NULL
                                                                               : "start_from";
    if (origin->size && name_is_template(text_of(entry->name)))
        return "start_from";
    return options_difference(&declaration->recipe.options, &entry->model->options);
}

bool mismatch_is_free_to_mend(const struct entry *entry)
{
    const struct model *model = entry->model;
    return name_is_template(text_of(entry->name)) ||
           (model->state.seen == 0 && !pending_first(model->pending) && !model->challenge &&
            !entry->queue.turns);
}

void mismatch_note_mended(const struct declaration *declaration)
{
    struct text name = text_of(declaration->name);
    log_line(LOG_INFO, "model %s takes its new options; %s", QUOTE(name),
             name_is_template(name) ? "the models that it has made keep theirs"
                                    : "it had learnt nothing");
}

#define KEPT \
    "model %s keeps what it has learnt, and its old options, though line %u has another %s. "

void mismatch_warn(const struct declaration *declaration, const struct model *model,
                   const char *option)
{
    struct quoted quoted = text_quote(text_of(declaration->name));
    struct buffer word = {0};
    shell_quote(&word, declaration->name);
    buffer_append(&word, "", 1);
    const char *name = word.failed ? "NAME" : word.bytes;
    if (!declaration->seed[0] && declaration->recipe.options.task != model->options.task)
        log_line(LOG_WARNING,
                 KEPT "To start afresh, export it if it is wanted, run `learnctl drop %s`, and "
                      "reload",
                 quoted.string, declaration->line, option, name);
    else
        log_line(LOG_WARNING,
                 KEPT "To switch, run `learnctl challenge %s%.*s`, and once `learnctl status %s` "
                      "favours the challenger, `learnctl promote %s`",
                 quoted.string, declaration->line, option, name, (int)declaration->words.size,
                 declaration->words.bytes, name, name);
    buffer_free(&word);
}
