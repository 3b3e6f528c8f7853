#include "daemon/supervision/reload_request.h"

#include "daemon/log.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum message { QUESTION = 1, RELOADED, REFUSED };
enum { PATIENCE_SECONDS = 60 };

static sigset_t signals(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGHUP);
    sigaddset(&set, SIGURG);
    return set;
}

static bool say(pid_t hearer, enum message message)
{
    return sigqueue(hearer, SIGURG, (union sigval){.sival_int = (int)message}) == 0;
}

void reload_requests_hold(void)
{
    sigset_t set = signals();
    sigprocmask(SIG_BLOCK, &set, NULL);
}

int reload_requests_open(struct error *error)
{
    sigset_t set = signals();
    int descriptor = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
    if (descriptor < 0)
        error_set(error, ERROR_LIMIT_EXCEEDED, "cannot watch for signals: %s", strerror(errno));
    return descriptor;
}

bool reload_request_read(int descriptor, struct reload_request *request)
{
    struct signalfd_siginfo signal;
    if (read(descriptor, &signal, sizeof signal) != sizeof signal)
        return false;
    bool asked = signal.ssi_code == SI_QUEUE && signal.ssi_int == QUESTION;
    request->asker = asked ? (pid_t)signal.ssi_pid : 0;
    return asked || signal.ssi_signo == SIGHUP;
}

void reload_request_answer(struct reload_request request, bool reloaded)
{
    if (request.asker > 0 && !say(request.asker, reloaded ? RELOADED : REFUSED) && errno == EPERM)
        log_line(LOG_WARNING, "learnd --reload gets an answer only if the daemon's user runs it");
}

bool reload_request_send(pid_t daemon, struct error *error)
{
    sigset_t set = signals();
    siginfo_t answer;
    bool alive = say(daemon, QUESTION);
    for (int waited = 0; alive && waited < PATIENCE_SECONDS; waited++) {
        if (sigtimedwait(&set, &answer, &(struct timespec){.tv_sec = 1}) == SIGURG &&
            answer.si_code == SI_QUEUE)
            return answer.si_value.sival_int == RELOADED ||
                   FAIL(error, ERROR_BAD_OPTION,
                        "the daemon keeps its old settings and tokens; its log says why");
        alive = kill(daemon, 0) == 0;
    }
    return FAIL(error, ERROR_CONNECTION, "process %d: %s", daemon,
                alive ? "it does not answer" : strerror(errno));
}
