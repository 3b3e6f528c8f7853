/* Asking a daemon to reload: by SIGHUP, or by `learnd --reload PID`, which waits for the outcome.
 *
 * That question and its answer are each a queued SIGURG, which does no harm to a wrong process. */
#pragma once

#include "proto/errors.h"

#include <sys/types.h>

struct reload_request {
    pid_t asker; /* 0 if no one waits for the answer */
};

/* Holds the signals until they are read. It must come before any thread is started. */
void reload_requests_hold(void);

/* A descriptor that is readable while there is a request, or -1. */
int reload_requests_open(struct error *error);
bool reload_request_read(int descriptor, struct reload_request *request);
void reload_request_answer(struct reload_request request, bool reloaded);

/* The asker's side. */
bool reload_request_send(pid_t daemon, struct error *error);
