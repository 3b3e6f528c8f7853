/* Wakes when a model in memory has late rows to learn and no call has come to set that off. */
#pragma once

#include "daemon/api/service.h"

/* False if memory ran out. */
bool settler_start(struct service *service, uv_loop_t *loop);

/* Follows anything that may have brought the model's next turn forward, such as its loading. */
void settler_heed(struct service *service, const struct model *model);

void settler_stop(struct service *service);
