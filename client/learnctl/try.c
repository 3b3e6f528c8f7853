#include "client/learnctl/commands.h"

bool command_try(struct session *session)
{
    return FAIL(&session->error, ERROR_UNKNOWN_METHOD, "try is not written yet");
}
