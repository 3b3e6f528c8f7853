#include "client/learnctl/commands.h"

bool command_watch(struct session *session)
{
    return FAIL(&session->error, ERROR_UNKNOWN_METHOD, "watch is not written yet");
}
