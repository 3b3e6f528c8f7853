/* Tells the broker which topics are wanted, and logs what it makes of that. */
#pragma once

#include "daemon/mqtt/link.h"

void subscription_equip(struct mosquitto *client);

/* For a link that has just connected. A failure is noted as the cause of its end. */
void subscription_renew(struct link *link, const struct topics *former);
