/* Makes an alarm known: in the registry, the log, and to those who follow its model. */
#pragma once

#include "daemon/api/service.h"

/* Follows anything that may have raised or cleared the model's alarm. */
void alarm_announce(struct service *service, const char *model, struct alarm alarm);

/* Leaves the event for it in the audience. */
void alarm_write_event(struct audience *audience, const char *model, struct alarm alarm);

/* `raised`, `since` and `shift`, as entries of a map. The last two are nil unless it is raised. */
enum { ALARM_FIELDS = 3 };
void alarm_pack(struct alarm alarm, struct buffer *out);
