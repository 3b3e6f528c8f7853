#include "daemon/api/methods.h"

#define MODEL TAKES(ARGUMENT_MODEL)
#define ROWS (TAKES(ARGUMENT_X) | TAKES(ARGUMENT_ROWS) | TAKES(ARGUMENT_COLUMNS))
#define LESSON                                                                  \
    (TAKES(ARGUMENT_Y) | TAKES(ARGUMENT_WEIGHT) | TAKES(ARGUMENT_PREDICTIONS) | \
     TAKES(ARGUMENT_ANOMALIES))
#define LESSONS (LESSON | TAKES(ARGUMENT_LABELS) | TAKES(ARGUMENT_WEIGHTS))

static const struct method table[] = {
    {TEXT("learn"), method_learn, RIGHT_LEARN,
     MODEL | ROWS | LESSONS | TAKES(ARGUMENT_SOURCE) | TAKES(ARGUMENT_SEQ), METHOD_CHANGES},
    {TEXT("predict"), method_predict, RIGHT_PREDICT, MODEL | ROWS | TAKES(ARGUMENT_ID), 0},
    {TEXT("label"), method_label, RIGHT_LEARN, MODEL | LESSON | TAKES(ARGUMENT_ID), METHOD_CHANGES},
    {TEXT("create"), method_create, RIGHT_LEARN, MODEL | TAKES_OTHERS,
     METHOD_CHANGES | METHOD_CREATES},
    {TEXT("status"), method_status, RIGHT_PREDICT, MODEL | TAKES(ARGUMENT_SOURCE), 0},
    {TEXT("weights"), method_weights, RIGHT_PREDICT, MODEL, 0},
    {TEXT("explain"), method_explain, RIGHT_PREDICT, MODEL | TAKES(ARGUMENT_X), METHOD_LONG},
    {TEXT("list"), method_list, RIGHT_PREDICT, 0, 0},
    {TEXT("drop"), method_drop, RIGHT_ADMIN, MODEL, METHOD_CHANGES | METHOD_DESTROYS},
    {TEXT("ping"), method_ping, RIGHT_PREDICT, 0, 0},
    {TEXT("auth"), method_auth, RIGHT_NONE, TAKES(ARGUMENT_TOKEN), 0},
};

const struct method *method_find(struct text name, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (text_equal(name, table[i].name))
            return &table[i];
    error_set(error, ERROR_UNKNOWN_METHOD, "there is no method %s; there are:", QUOTE(name));
    for (size_t i = 0; i < COUNT_OF(table); i++)
        error_list(error, table[i].name.bytes);
    return NULL;
}
