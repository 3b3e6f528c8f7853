/* A command's last act, should SIGINT, SIGTERM or SIGHUP end it. */
#pragma once

/* `act` runs in a signal handler. A signal that is being ignored stays so. */
void farewell_arrange(void (*act)(void));
