/* Sends a subscriber its events, as notifications among its replies. */
#pragma once

#include "daemon/net/connection.h"

/* Lets the connection's calls subscribe. */
void events_offer(struct connection *connection);

/* Tells it what it has missed, if it has room again. */
void events_catch_up(struct connection *connection);

void events_end(struct connection *connection);
