/* The methods that carry state in and out. It all goes through the client, which names no path. */
#include "daemon/api/methods.h"
#include "daemon/api/replace.h"
#include "daemon/learn/challenge.h"
#include "daemon/learn/export.h"
#include "daemon/log.h"
#include "daemon/models/names.h"
#include "daemon/store/backup.h"
#include "proto/pack.h"
#include "proto/value.h"

enum progress method_export(struct call *call)
{
    struct buffer data = {0};
    bool saved = export_save(call->entry->model, &data);
    if (saved) {
        pack_map(&call->result, 1);
        pack_string(&call->result, "data");
        pack_bytes(&call->result, buffer_text(&data));
    }
    buffer_free(&data);
    return saved && !call->result.failed ? CALL_DONE : CALL_FAIL_MEMORY(call);
}

static bool take_piece(struct call *call)
{
    struct text piece = value_text(call->arguments.values[ARGUMENT_DATA]);
    if (call->upload.size + piece.size > LIMIT_IMPORT_BYTES)
        return FAIL(&call->error, ERROR_LIMIT_EXCEEDED, "an import may take %zu MiB in all",
                    LIMIT_IMPORT_BYTES >> 20);
    buffer_append(&call->upload, piece.bytes, piece.size);
    return !call->upload.failed || FAIL_MEMORY(&call->error);
}

static bool load_upload(struct call *call)
{
    if (service_check_memory(call->service, call->upload.size, &call->error))
        call->fetched.model = export_load(buffer_text(&call->upload), &call->error);
    buffer_free(&call->upload);
    /* A template copies the model that it names, which a file must not be able to choose. */
    if (call->fetched.model && name_is_template(call_model_name(call))) {
        buffer_free(&call->fetched.model->origin);
        challenge_end(call->fetched.model);
    }
    return call->fetched.model;
}

enum progress method_import(struct call *call)
{
    if (!call->started) {
        if (!take_piece(call))
            return CALL_FAILED;
        if (arguments_flag(&call->arguments, ARGUMENT_MORE)) {
            pack_map(&call->result, 1);
            pack_string(&call->result, "received");
            pack_count(&call->result, call->upload.size);
            return CALL_DONE;
        }
        if (!load_upload(call))
            return CALL_FAILED;
        if (call->entry)
            return call_fetch(call, replace_fetch_versions);
    }
    if (!replace_model(call, false))
        return CALL_FAILED;
    log_line(LOG_INFO, "model %s: imported", QUOTE(text_of(call->entry->name)));
    return CALL_DONE;
}

static uint64_t offset_asked(const struct call *call)
{
    return arguments_count(&call->arguments, ARGUMENT_OFFSET, 0);
}

static void end_backup(struct call *call)
{
    backup_free(call->backup);
    call->backup = NULL;
}

/* Takes the copy a step further, and once it is whole, reads the piece that was asked for. */
static bool fetch_piece(struct call *call, struct database *database, struct error *error)
{
    bool good = (call->backup || (call->backup = backup_begin(database, error))) &&
                (backup_size(call->backup) > 0 || backup_step(call->backup, error)) &&
                (backup_size(call->backup) == 0 ||
                 backup_read(call->backup, offset_asked(call), &call->fetched.bytes, error));
    if (!good) {
        end_backup(call);
        error_prefix(error, "cannot copy the database within the state folder");
    }
    return good;
}

static bool begin_piece(struct call *call)
{
    if (call->grant->prefix[0])
        return FAIL(&call->error, ERROR_FORBIDDEN,
                    "a backup holds every model, so it needs a token with no prefix");
    if (offset_asked(call) == 0) {
        end_backup(call);
        return true;
    }
    return (call->backup && offset_asked(call) < backup_size(call->backup)) ||
           FAIL(&call->error, ERROR_BAD_REQUEST,
                "this connection has no backup that reaches that offset; start again from 0");
}

enum progress method_backup(struct call *call)
{
    if (!call->started && !begin_piece(call))
        return CALL_FAILED;
    if (!call->started || backup_size(call->backup) == 0)
        return call_fetch(call, fetch_piece);
    uint64_t size = backup_size(call->backup);
    pack_map(&call->result, 2);
    pack_string(&call->result, "size");
    pack_count(&call->result, size);
    pack_string(&call->result, "data");
    pack_bytes(&call->result, buffer_text(&call->fetched.bytes));
    if (offset_asked(call) + call->fetched.bytes.size == size)
        end_backup(call);
    return CALL_DONE;
}
