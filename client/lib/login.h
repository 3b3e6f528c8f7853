/* Opens a connection that is fit for requests: dialled, verified and authenticated, in that order.
 */
#pragma once

#include "client/learnd.h"
#include "client/lib/inbox.h"

struct login {
    char *address, *token; /* the token may be NULL */
    bool allow_clear_token;
};

/* Copies what it needs of `options`. Free it even if this fails. */
bool login_init(struct login *login, const struct learnd_options *options, struct error *error);
void login_free(struct login *login);

/* Replaces the channel's connection, in about `wait_ms` at most. */
bool login_open(const struct login *login, struct channel *channel, struct inbox *inbox,
                int wait_ms, struct error *error);
