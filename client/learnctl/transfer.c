/* learnctl export and import: one model, to and from a file. */
#include "client/learnctl/commands.h"
#include "client/learnctl/draft.h"
#include "client/learnctl/json.h"
#include "client/learnctl/show.h"
#include "client/learnctl/versions.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { PIECE_BYTES = 4 << 20 };

static bool check_no_terminal(int descriptor, struct error *error)
{
    return !isatty(descriptor) ||
           FAIL(error, ERROR_BAD_REQUEST,
                "an export is binary, and not for a terminal; name a file, or use a pipe");
}

static bool fetch_export(struct session *session, struct text *data)
{
    const msgpack_object *result = session_ask(session, "export");
    *data = reply_bytes(result, "data");
    return result &&
           (data->size > 0 || FAIL(&session->error, ERROR_BAD_MESSAGE, "learnd exported nothing"));
}

static bool export_to_output(struct session *session)
{
    struct text data;
    if (!check_no_terminal(STDOUT_FILENO, &session->error) || !fetch_export(session, &data))
        return false;
    fwrite(data.bytes, 1, data.size, stdout);
    return show_flush(&session->error);
}

static void print_exported(const struct invocation *given, const char *path, size_t size)
{
    if (given->json)
        json_print(json_pack("{sI}", "size", (json_int_t)size));
    else
        printf("Exported model %s to %s, in %s bytes.\n", QUOTE(text_of(given->model)),
               QUOTE(text_of(path)), COUNT(size));
}

bool command_export(struct session *session)
{
    const char *path = session->given->operands.each[0];
    struct draft draft;
    struct text data;
    if (strcmp(path, "-") == 0)
        return export_to_output(session);
    if (!draft_open(&draft, path, &session->error))
        return false;
    bool done = fetch_export(session, &data) && draft_write(&draft, 0, data, &session->error) &&
                draft_publish(&draft, data.size, &session->error);
    draft_close(&draft);
    if (done)
        print_exported(session->given, path, data.size);
    return done;
}

static bool cannot_read(struct session *session)
{
    return FAIL(&session->error, ERROR_BAD_REQUEST, "cannot read %s: %s",
                QUOTE(text_of(session->given->operands.each[0])), strerror(errno));
}

/* Packs the file's next piece as a request, and says whether `more` will follow. */
static bool begin_piece(struct session *session, FILE *file, char *piece, bool *more)
{
    size_t size = fread(piece, 1, PIECE_BYTES, file);
    *more = ungetc(getc(file), file) != EOF;
    if (ferror(file))
        return cannot_read(session);
    struct buffer *out = session_begin(session, "import", 1 + (size_t)*more);
    pack_string(out, "data");
    pack_bytes(out, (struct text){piece, size});
    if (*more) {
        pack_string(out, "more");
        pack_bool(out, true);
    }
    return true;
}

static void print_imported(const struct invocation *given, const msgpack_object *result)
{
    uint64_t seen = reply_count(result, "seen");
    printf("Imported model %s, which has seen %s sample%s.\n", QUOTE(text_of(given->model)),
           COUNT(seen), PLURAL(seen));
    versions_print_undo(given, result);
}

/* The daemon gathers pieces for one connection, which the library may replace between two. */
static bool lost_pieces(const struct session *session, bool more)
{
    if (!more)
        return session->outages > 0 && session_failed_with(session, ERROR_BAD_EXPORT);
    return session->outages > 0 ||
           (session->link && session_failed_with(session, ERROR_CONNECTION));
}

static bool send_pieces(struct session *session, FILE *file, char *piece)
{
    for (bool more = true; more;) {
        if (!begin_piece(session, file, piece, &more))
            return false;
        bool taken = more ? session_call(session) : session_show(session, print_imported);
        if (lost_pieces(session, more))
            return FAIL(&session->error, ERROR_CONNECTION,
                        "the connection failed midway, so nothing was imported; try again");
        if (!taken)
            return false;
    }
    return true;
}

bool command_import(struct session *session)
{
    const char *path = session->given->operands.each[0];
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    if (!file)
        return cannot_read(session);
    char *piece = needed(malloc(PIECE_BYTES));
    bool done =
        check_no_terminal(fileno(file), &session->error) && send_pieces(session, file, piece);
    free(piece);
    fclose(file);
    return done;
}
