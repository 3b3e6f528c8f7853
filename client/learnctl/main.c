/* learnctl: exits 0 on success, 1 on failure, and 2 on a mistake in the command line. */
#include "client/learnctl/commands.h"
#include "client/learnctl/resume.h"
#include "client/learnctl/show.h"

int main(int argc, char **argv)
{
    struct invocation given;
    invocation_read(&given, argc, argv);
    struct session session = {.given = &given};
    bool done = given.command->run(&session) && show_flush(&session.error);
    if (!done) {
        session_complain(&session);
        resume_advise();
    }
    session_close(&session);
    invocation_free(&given);
    return done ? 0 : 1;
}
