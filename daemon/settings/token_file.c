#include "daemon/settings/token_file.h"

#include "daemon/log.h"
#include "daemon/settings/ini_file.h"
#include "daemon/settings/settings.h"
#include "proto/folders.h"
#include "proto/tls_reason.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/rand.h>
#include <sys/file.h>
#include <unistd.h>

enum { SECRET_BYTES = 24 };

struct secret {
    char string[sizeof SECRET_MARK + 2 * (size_t)SECRET_BYTES];
    char digest[2 * SHA256_DIGEST_LENGTH + 1];
};

static bool out_of_place(struct error *error)
{
    return MISTAKE(error, "a tokens file holds only sections headed [token NAME]");
}

static bool on_heading(struct ini_file *file, const char *kind, const char *name,
                       struct error *error)
{
    return strcmp(kind, "token") == 0 ? token_section_begin(file->context, name, file->line, error)
                                      : out_of_place(error);
}

static bool on_entry(struct ini_file *file, const char *key, const char *value, struct error *error)
{
    struct token_section *section = file->context;
    return section->token ? token_section_set(section, key, value, error) : out_of_place(error);
}

static bool on_section_end(struct ini_file *file, struct error *error)
{
    return token_section_end(file->context, &file->line, error);
}

static bool read_sections(const char *path, const char *source, struct token **tokens,
                          struct error *error)
{
    struct token_section section = {.all = tokens};
    struct ini_file file = {path, source, 0, &section, on_heading, on_entry, on_section_end};
    return ini_file_read(&file, error);
}

bool token_file_read(const char *path, const char *source, struct token **tokens,
                     struct error *error)
{
    const struct token *before = *tokens;
    return read_sections(path, source, tokens, error) &&
           (*tokens != before ||
            MISTAKE(error, "%s holds no token; add one with --new-token NAME --rights RIGHTS",
                    path));
}

static void write_hex(char *hex, const unsigned char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        snprintf(hex + 2 * i, 3, "%02x", bytes[i]);
}

static bool make_secret(struct secret *secret, struct error *error)
{
    unsigned char random[SECRET_BYTES], digest[SHA256_DIGEST_LENGTH];
    if (RAND_priv_bytes(random, sizeof random) != 1)
        return FAIL(error, ERROR_TLS, "cannot make a secret: %s", tls_reason());
    write_hex(stpcpy(secret->string, SECRET_MARK), random, sizeof random);
    token_digest(text_of(secret->string), digest);
    write_hex(secret->digest, digest, sizeof digest);
    return true;
}

/* Puts the order to the same tests that its section will meet when it is read. */
static bool check_order(const struct token_order *order, bool against_file, struct error *error)
{
    struct token *tokens = NULL;
    struct token_section section = {.all = &tokens};
    bool good = (!against_file || read_sections(order->path, order->path, &tokens, error)) &&
                token_section_begin(&section, order->name, 0, error) &&
                token_section_set(&section, "rights", order->rights, error) &&
                (!order->prefix || token_section_set(&section, "prefix", order->prefix, error));
    tokens_free(tokens);
    if (good && order->prefix && (strstr(order->prefix, " #") || strstr(order->prefix, " ;")))
        return MISTAKE(error, "in a prefix, # or ; after a space would start a comment");
    return good;
}

static bool cannot_write(const char *what, struct error *error)
{
    return FAIL(error, ERROR_STORAGE_FAILED, "cannot write %s: %s", what, strerror(errno));
}

/* Half a section would keep the daemon from starting, so a failure leaves the file as it was. */
static bool append(int file, const struct token_order *order, const struct secret *secret,
                   struct error *error)
{
    off_t size = lseek(file, 0, SEEK_END);
    bool saved = dprintf(file, "%s[token %s]\nsha256 = %s\nrights = %s\n", size > 0 ? "\n" : "",
                         order->name, secret->digest, order->rights) > 0 &&
                 (!order->prefix || dprintf(file, "prefix = \"%s\"\n", order->prefix) > 0) &&
                 fsync(file) == 0 && folders_sync_parent(order->path);
    if (saved && puts(secret->string) != EOF && fflush(stdout) == 0)
        return true;
    cannot_write(saved ? "the secret" : order->path, error);
    if (ftruncate(file, size) != 0)
        error_prefix(error, "remove the last section of %s", order->path);
    return false;
}

bool token_file_add(const struct token_order *order, struct error *error)
{
    struct secret secret;
    if (!check_order(order, false, error) || !make_secret(&secret, error))
        return false;
    int file = open(order->path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0)
        return cannot_write(order->path, error);
    bool good = (flock(file, LOCK_EX) == 0 || cannot_write(order->path, error)) &&
                check_order(order, true, error) && append(file, order, &secret, error);
    close(file);
    return good;
}
