/* What learnctl needs of a subscription, beyond the public header. */
#pragma once

#include "client/learnd.h"
#include "proto/buffer.h"

/* Takes over `link`, even if it fails, and the packed arguments of `subscribe`. */
struct learnd_subscription *subscription_open(struct learnd_link *link, struct buffer *arguments,
                                              struct learnd_error *error);
