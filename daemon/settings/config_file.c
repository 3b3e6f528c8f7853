#include "daemon/settings/config_file.h"

#include "daemon/settings/ini_file.h"
#include "daemon/settings/model_section.h"
#include "daemon/settings/spelling.h"
#include "daemon/settings/table.h"
#include "daemon/settings/token_section.h"

struct config {
    struct settings *settings;
    unsigned lines[SETTING_COUNT]; /* where each was set */
    struct token_section token;
    struct model_section model;
};

/* A key that is like none of ours is not quoted, since it may be a secret. */
static bool unknown_key(const char *key, struct error *error)
{
    struct spelling spelling = {.typed = text_of(key)};
    error_set(error, ERROR_BAD_OPTION, "there is no such setting; there are:");
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        spelling_offer(&spelling, setting_table[i].name);
        error_list(error, setting_table[i].name);
    }
    return spelling.likely && MISTAKE(error, "there is no setting %s; did you mean %s?",
                                      QUOTE(spelling.typed), spelling.likely);
}

/* A relative path starts at the file's folder, so that it means the same wherever learnd starts. */
static bool apply(const struct ini_file *file, const struct setting *setting, const char *value,
                  struct error *error)
{
    const struct config *config = file->context;
    const char *slash = strrchr(file->path, '/');
    bool relative = setting->type->is_path && setting->type->is_path(value) && !strchr("/", *value);
    char path[PATH_MAX];
    if (relative && strchr("~$", *value))
        return MISTAKE(error, "%c is not expanded here; write the path in full", *value);
    if (!relative || !slash)
        return setting_apply(setting, config->settings, value, error);
    snprintf(path, sizeof path, "%.*s/%s", (int)(slash - file->path), file->path, value);
    return setting_apply(setting, config->settings, path, error);
}

static bool take_setting(const struct ini_file *file, const struct setting *setting,
                         const char *value, struct error *error)
{
    struct config *config = file->context;
    unsigned *line = &config->lines[setting - setting_table];
    if (config->token.token || config->model.declaration)
        return MISTAKE(error, "it belongs above the first [section]");
    if (*line && !setting->type->list_size)
        return MISTAKE(error, "it is already set on line %u", *line);
    *line = file->line;
    return apply(file, setting, value, error);
}

static bool on_entry(struct ini_file *file, const char *key, const char *value, struct error *error)
{
    struct config *config = file->context;
    const struct setting *setting = setting_find(key);
    if (!setting && config->token.token)
        return token_section_set(&config->token, key, value, error);
    if (!setting && config->model.declaration)
        return model_section_set(&config->model, key, value, file->line, error);
    if (!setting)
        return unknown_key(key, error);
    if (take_setting(file, setting, value, error))
        return true;
    error_prefix(error, "%s", setting->name);
    return false;
}

static bool on_heading(struct ini_file *file, const char *kind, const char *name,
                       struct error *error)
{
    struct config *config = file->context;
    if (strcmp(kind, "token") == 0)
        return token_section_begin(&config->token, name, file->line, error);
    if (strcmp(kind, "model") == 0)
        return model_section_begin(&config->model, name, file->line, error);
    return MISTAKE(error,
                   "the headings are [token NAME] and [model NAME]; settings go above, under none");
}

static bool on_section_end(struct ini_file *file, struct error *error)
{
    struct config *config = file->context;
    return token_section_end(&config->token, &file->line, error) &&
           model_section_end(&config->model, &file->line, error);
}

bool config_file_read(const char *path, const char *source, struct settings *settings,
                      struct error *error)
{
    struct config config = {.settings = settings,
                            .token.all = &settings->policy.tokens,
                            .model.all = &settings->models};
    struct ini_file file = {path, source, 0, &config, on_heading, on_entry, on_section_end};
    if (!ini_file_read(&file, error))
        return false;
    if (model_sections_check_order(settings->models, &file.line, error))
        return true;
    error_prefix(error, "%s:%u", path, file.line);
    return false;
}
