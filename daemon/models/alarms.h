/* The alarms that are raised or have been, known without loading their models. A broker that
 * missed the clearing of one must be told again. */
#pragma once

#include "daemon/learn/records/monitor.h"
#include "daemon/learn/table.h"

struct raised {
    UT_hash_handle hh;
    struct alarm alarm;
    char model[];
};

struct alarms {
    struct raised *by_model; /* oldest first, but by name after a start */
};

struct raised *alarms_find(const struct alarms *alarms, struct text model);

/* For a model that has none. False if memory ran out. */
bool alarms_add(struct alarms *alarms, struct text model, struct alarm alarm);

void alarms_remove(struct alarms *alarms, struct text model);
void alarms_free(struct alarms *alarms);
