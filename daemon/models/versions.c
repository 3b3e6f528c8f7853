#include "daemon/models/versions.h"

#include "daemon/models/names.h"
#include "proto/clock.h"

#include <stdio.h>
#include <stdlib.h>

enum { UNDOS_KEPT = 8, WIDEST_STRIDE = 512, PAUSE_MS = 1000, WORTH_KEEPING = 100 };

static const char automatic[] = "auto-", undo[] = "undo-";

static bool is_of_kind(const char *name, const char *kind)
{
    return strncmp(name, kind, strlen(kind)) == 0;
}

bool versions_is_undo(const char *name)
{
    return is_of_kind(name, undo);
}

bool versions_is_automatic(const char *name)
{
    return is_of_kind(name, automatic) || versions_is_undo(name);
}

/* Gives its number, or 0 if there is none of that kind. */
static int64_t latest_of_kind(const struct snapshots *stored, const char *kind,
                              struct standing *standing)
{
    for (size_t i = stored->count; i-- > 0;) {
        if (is_of_kind(stored->each[i].name, kind)) {
            *standing = stored->each[i].standing;
            return strtoll(stored->each[i].name + strlen(kind), NULL, 10);
        }
    }
    return 0;
}

static void number(struct change *change, const char *kind, int64_t taken, int64_t forgotten)
{
    snprintf(change->snapshot.name, sizeof change->snapshot.name, "%s%jd", kind, (intmax_t)taken);
    if (forgotten > 0)
        snprintf(change->forgotten, sizeof change->forgotten, "%s%jd", kind, (intmax_t)forgotten);
}

void versions_resume(struct ledger *ledger, const struct snapshots *stored)
{
    struct standing latest = {0};
    ledger->snapshot_number = latest_of_kind(stored, automatic, &latest);
    ledger->snapshot_at.time = latest.time;
    ledger->snapshot_at.seen = latest.seen;
}

/* A number's stride is the largest power of two that divides it, and the latest two of each stride
 * are kept. So there are 20 at most, and the gap between two is at most half of their age. */
static int64_t displaced_by(int64_t taken)
{
    int64_t stride = taken & -taken;
    return taken - (stride < WIDEST_STRIDE ? 4 * stride : 2 * WIDEST_STRIDE);
}

/* A file that is learnt after a good one may be bad, however soon it comes. */
static bool starts_new_sitting(const struct ledger *ledger, const struct standing *before,
                               int64_t now)
{
    return now - before->time >= PAUSE_MS &&
           before->seen >= ledger->snapshot_at.seen + WORTH_KEEPING + before->seen / 8;
}

void versions_keep_if_due(struct ledger *ledger, struct snapshot before, int64_t interval_ms,
                          struct change *change)
{
    int64_t now = clock_date_ms(); /* which may be set back, so any distance counts */
    bool due = llabs(now - ledger->snapshot_at.time) >= interval_ms ||
               starts_new_sitting(ledger, &before.standing, now);
    if (interval_ms == 0 || change->count == 0 || !due)
        return;
    ledger->snapshot_at.time = now;
    ledger->snapshot_at.seen = before.standing.seen;
    if (before.standing.seen == 0)
        return;
    change->snapshot = before;
    ledger->snapshot_number++;
    number(change, automatic, ledger->snapshot_number, displaced_by(ledger->snapshot_number));
}

void versions_name_undo(const struct snapshots *stored, struct change *change)
{
    int64_t taken = latest_of_kind(stored, undo, &(struct standing){0}) + 1;
    number(change, undo, taken, taken - UNDOS_KEPT);
}

bool versions_check_new(const struct snapshots *stored, struct text name, struct error *error)
{
    if (!name_check(name, "a snapshot", LIMIT_SNAPSHOT_NAME_BYTES, error))
        return false;
    if (snapshots_find(stored, name))
        return FAIL(error, ERROR_SNAPSHOT_EXISTS,
                    "there is a snapshot %s already; forget it, or choose another name",
                    QUOTE(name));
    if (name.size >= sizeof undo - 1 && versions_is_automatic(name.bytes))
        return FAIL(error, ERROR_BAD_REQUEST, "names that start with %s or %s are reserved",
                    automatic, undo);
    size_t named = 0;
    for (size_t i = 0; i < stored->count; i++)
        named += !versions_is_automatic(stored->each[i].name);
    return named < LIMIT_NAMED_SNAPSHOTS ||
           FAIL(error, ERROR_LIMIT_EXCEEDED, "a model may have %d named snapshots; forget one",
                LIMIT_NAMED_SNAPSHOTS);
}
