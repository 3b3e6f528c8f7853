/* What a call goes through before its handler runs: rights, its model, its turn, and room. All of
 * it is done afresh each time that the call is woken, since anything may have changed. */
#pragma once

#include "daemon/api/call.h"

/* CALL_DONE means cleared. */
enum progress clearance_seek(struct call *call);

/* Finds any model, loaded and at the call's turn. If there is none, `entry` is NULL. */
enum progress clearance_visit(struct call *call, struct text name, struct entry **entry);

bool clearance_check_name(const struct call *call, struct text name, struct error *error);

/* Makes call->entry for the name that the call gave, and moves call->fetched.model there. */
bool clearance_add(struct call *call);

/* Whether a call failed since the daemon was at its limit on memory. */
bool clearance_lacked_room(const struct call *call);

/* A model shows its followers what it is fed, so a token may wire it only to what is its own. */
bool clearance_check_streams(struct call *call, const struct wiring *wiring);
