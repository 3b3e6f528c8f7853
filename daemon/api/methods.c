#include "daemon/api/methods.h"

#define MODEL TAKES(ARGUMENT_MODEL)
#define ROWS (TAKES(ARGUMENT_X) | TAKES(ARGUMENT_ROWS) | TAKES(ARGUMENT_COLUMNS))
#define LESSON                                                                  \
    (TAKES(ARGUMENT_Y) | TAKES(ARGUMENT_WEIGHT) | TAKES(ARGUMENT_PREDICTIONS) | \
     TAKES(ARGUMENT_ANOMALIES))
#define LESSONS (LESSON | TAKES(ARGUMENT_LABELS) | TAKES(ARGUMENT_WEIGHTS))
#define SNAPSHOT (MODEL | TAKES(ARGUMENT_SNAPSHOT))
#define OPTIONS (MODEL | TAKES(ARGUMENT_START_FROM) | TAKES_OTHERS)
#define SELECTION                                                                \
    (TAKES(ARGUMENT_PREFIX) | TAKES(ARGUMENT_CONTAINS) | TAKES(ARGUMENT_ORDER) | \
     TAKES(ARGUMENT_AFTER) | TAKES(ARGUMENT_OFFSET) | TAKES(ARGUMENT_LIMIT))

#define TAKES_SAMPLES (METHOD_JOURNALLED | METHOD_USES_TEMPLATE | METHOD_NO_TEMPLATE)
#define OPERATES (METHOD_CHANGES | METHOD_JOURNALLED | METHOD_NO_TEMPLATE)
#define REPLACES (METHOD_CHANGES | METHOD_MENDS | METHOD_GROWS | METHOD_FETCHES)

const struct method methods[] = {
    {TEXT("learn"), method_learn, RIGHT_LEARN,
     MODEL | ROWS | LESSONS | TAKES(ARGUMENT_SOURCE) | TAKES(ARGUMENT_SEQ),
     METHOD_CHANGES | METHOD_GROWS | TAKES_SAMPLES},
    {TEXT("predict"), method_predict, RIGHT_PREDICT, MODEL | ROWS | TAKES(ARGUMENT_ID),
     TAKES_SAMPLES},
    {TEXT("label"), method_label, RIGHT_LEARN, MODEL | LESSON | TAKES(ARGUMENT_ID),
     METHOD_CHANGES | METHOD_JOURNALLED},
    {TEXT("record"), method_record, RIGHT_LEARN,
     MODEL | TAKES(ARGUMENT_X) | TAKES(ARGUMENT_TIME) | TAKES(ARGUMENT_DEVICE) |
         TAKES(ARGUMENT_PREDICTIONS),
     METHOD_CHANGES | METHOD_GROWS | TAKES_SAMPLES},
    {TEXT("create"), method_create, RIGHT_LEARN, OPTIONS,
     METHOD_CHANGES | METHOD_CREATES | METHOD_USES_TEMPLATE},
    {TEXT("set"), method_set, RIGHT_ADMIN, MODEL | TAKES_OTHERS, METHOD_CHANGES},
    {TEXT("status"), method_status, RIGHT_PREDICT, MODEL | TAKES(ARGUMENT_SOURCE), 0},
    {TEXT("weights"), method_weights, RIGHT_PREDICT, MODEL, 0},
    {TEXT("explain"), method_explain, RIGHT_PREDICT, MODEL | TAKES(ARGUMENT_X), METHOD_WHOLE},
    {TEXT("trace"), method_trace, RIGHT_PREDICT, MODEL, METHOD_WHOLE | METHOD_FETCHES},
    {TEXT("subscribe"), method_subscribe, RIGHT_PREDICT,
     MODEL | TAKES(ARGUMENT_EVENTS) | TAKES(ARGUMENT_THRESHOLD), METHOD_NAMES_ONLY},
    {TEXT("list"), method_list, RIGHT_PREDICT, SELECTION, METHOD_FETCHES},
    {TEXT("drop"), method_drop, RIGHT_ADMIN, MODEL, METHOD_CHANGES | METHOD_DESTROYS},
    {TEXT("snapshot"), method_snapshot, RIGHT_ADMIN, SNAPSHOT, METHOD_CHANGES | METHOD_FETCHES},
    {TEXT("snapshots"), method_snapshots, RIGHT_ADMIN, MODEL,
     METHOD_WHOLE | METHOD_MENDS | METHOD_FETCHES},
    {TEXT("forget"), method_forget, RIGHT_ADMIN, SNAPSHOT,
     METHOD_CHANGES | METHOD_MENDS | METHOD_FETCHES},
    {TEXT("restore"), method_restore, RIGHT_ADMIN, SNAPSHOT, REPLACES},
    {TEXT("export"), method_export, RIGHT_ADMIN, MODEL, METHOD_WHOLE},
    {TEXT("import"), method_import, RIGHT_ADMIN,
     MODEL | TAKES(ARGUMENT_DATA) | TAKES(ARGUMENT_MORE), REPLACES | METHOD_CREATES},
    {TEXT("backup"), method_backup, RIGHT_ADMIN, TAKES(ARGUMENT_OFFSET), METHOD_FETCHES},
    {TEXT("challenge"), method_challenge, RIGHT_ADMIN, OPTIONS,
     METHOD_CHANGES | METHOD_GROWS | METHOD_NO_TEMPLATE},
    {TEXT("promote"), method_promote, RIGHT_ADMIN, MODEL,
     METHOD_CHANGES | METHOD_GROWS | METHOD_FETCHES},
    {TEXT("dismiss"), method_dismiss, RIGHT_ADMIN, MODEL, METHOD_CHANGES},
    {TEXT("pause"), method_pause, RIGHT_ADMIN, MODEL, OPERATES},
    {TEXT("resume"), method_resume, RIGHT_ADMIN, MODEL, OPERATES},
    {TEXT("alarms"), method_alarms, RIGHT_PREDICT, TAKES(ARGUMENT_PREFIX), 0},
    {TEXT("clear"), method_clear, RIGHT_ADMIN, MODEL, OPERATES},
    {TEXT("renew"), method_renew, RIGHT_ADMIN, MODEL, OPERATES},
    {TEXT("ping"), method_ping, RIGHT_PREDICT, 0, 0},
    {TEXT("auth"), method_auth, RIGHT_NONE, TAKES(ARGUMENT_TOKEN), 0},
};

const size_t method_count = COUNT_OF(methods);
_Static_assert(COUNT_OF(methods) <= MOST_METHODS, "each has a place in the tally");

const struct method *method_find(struct text name, struct error *error)
{
    for (size_t i = 0; i < method_count; i++)
        if (text_equal(name, methods[i].name))
            return &methods[i];
    error_set(error, ERROR_UNKNOWN_METHOD, "there is no method %s; there are:", QUOTE(name));
    for (size_t i = 0; i < method_count; i++)
        error_list(error, methods[i].name.bytes);
    return NULL;
}
