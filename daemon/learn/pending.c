#include "daemon/learn/pending.h"

#include "daemon/learn/numeric.h"
#include "daemon/learn/random.h"
#include "proto/limits.h"

#include <utlist.h>

/* Each step along a chain misses the cache, so the table spreads out sooner than usual. */
#undef HASH_BKT_CAPACITY_THRESH
#define HASH_BKT_CAPACITY_THRESH 7U

struct pending *pending_new(void)
{
    struct pending *pending = heap_zeroed(sizeof *pending);
    if (pending)
        pending->state.share = 1;
    return pending;
}

static void free_row(struct pending_row *row)
{
    for (int note = 0; note < NOTES; note++)
        heap_free(row->notes[note]);
    heap_free(row);
}

void pending_free(struct pending *pending)
{
    if (!pending)
        return;
    HASH_CLEAR(hh, pending->waiting);
    for (struct pending_row *row = pending->rows, *next; row; row = next) {
        next = row->next;
        free_row(row);
    }
    priorities_free(&pending->sampled.order);
    priorities_free(&pending->safe.order);
    heap_free(pending);
}

static struct text id_of(const struct pending_row *row)
{
    return (struct text){row->bytes, row->id_size};
}

/* The id's fraction, in units of 2^-32. */
static uint32_t lot_of(struct text id)
{
    unsigned hash;
    HASH_VALUE(id.bytes, (unsigned)id.size, hash);
    return (uint32_t)(random_bits(&(uint64_t){hash}) >> 32);
}

static size_t size_of(const struct pending_row *row)
{
    size_t size = sizeof *row + row->id_size + row->x_size;
    for (int note = 0; note < NOTES; note++)
        size += row->note_sizes[note];
    return size;
}

static struct pending_group *group_of(struct pending *pending, const struct pending_row *row)
{
    return row->hold.safe ? &pending->safe : &pending->sampled;
}

/* Its group has room. Serials break ties, so that the top is the same however it was filled. */
static void join_group(struct pending *pending, struct pending_row *row)
{
    struct pending_group *group = group_of(pending, row);
    uint64_t serial = row->predicted.serial;
    uint64_t key = row->hold.safe ? serial : (uint64_t)~lot_of(id_of(row)) << 32 | (uint32_t)serial;
    priorities_add(&group->order, (struct priority){key, &row->place});
    group->bytes += size_of(row);
    group->lateness += row->hold.safe ? pending_lateness(row) : 0;
}

static void leave_group(struct pending *pending, struct pending_row *row)
{
    struct pending_group *group = group_of(pending, row);
    priorities_remove(&group->order, row->place);
    group->bytes -= size_of(row);
    group->lateness -= row->hold.safe ? pending_lateness(row) : 0;
}

struct pending_row *pending_top(const struct pending_group *group)
{
    const struct priorities *order = &group->order;
    return order->count ? OWNER_OF(order->items[0].place, struct pending_row, place) : NULL;
}

double pending_fullness(const struct pending_group *group, uint32_t most)
{
    return greater((double)group->order.count / most, (double)group->bytes / LIMIT_PENDING_BYTES);
}

struct pending_row *pending_find(const struct pending *pending, struct text id)
{
    struct pending_row *row = NULL;
    if (pending)
        HASH_FIND(hh, pending->waiting, id.bytes, (unsigned)id.size, row);
    return row;
}

static void free_id(struct pending *pending, struct pending_row *row)
{
    HASH_DEL(pending->waiting, row); /* NOLINT(clang-analyzer-*): it cannot follow uthash's links */
}

void pending_remove(struct pending *pending, struct pending_row *row, enum fate fate)
{
    if (!pending_is_held(row))
        free_id(pending, row);
    leave_group(pending, row);
    DL_DELETE(pending->rows, row);
    free_row(row);
    pending->state.fates[fate]++;
}

static bool set_note(struct pending_row *row, enum pending_note note, struct text text)
{
    char *copy = text.size > 0 ? heap_new(text.size) : NULL;
    if (text.size > 0 && !copy)
        return false;
    heap_free(row->notes[note]);
    row->notes[note] = copy ? memcpy(copy, text.bytes, text.size) : NULL;
    row->note_sizes[note] = (uint32_t)text.size;
    return true;
}

bool pending_annotate(struct pending *pending, struct pending_row *row, enum pending_note note,
                      struct text text)
{
    size_t before = size_of(row);
    bool noted = set_note(row, note, text);
    group_of(pending, row)->bytes += size_of(row) - before;
    return noted;
}

bool pending_hold(struct pending *pending, struct pending_row *row, struct text label,
                  struct hold hold)
{
    if ((hold.safe && !priorities_reserve(&pending->safe.order)) ||
        !pending_annotate(pending, row, NOTE_LABEL, label))
        return false;
    free_id(pending, row);
    if (hold.safe)
        leave_group(pending, row);
    row->hold = hold;
    if (hold.safe)
        join_group(pending, row);
    return true;
}

void pending_secure(struct pending *pending)
{
    for (struct pending_row *row = pending_first(pending); row; row = row->next) {
        if (!pending_is_held(row) || row->hold.safe || !priorities_reserve(&pending->safe.order))
            continue;
        leave_group(pending, row);
        row->hold.safe = true;
        join_group(pending, row);
    }
}

static bool enter_id(struct pending *pending, struct pending_row *row)
{
    HASH_ADD_KEYPTR(hh, pending->waiting, row->bytes, row->id_size, row);
    return row->hh.tbl;
}

/* All that makes a row. */
struct draft {
    struct text id, x, notes[NOTES];
    struct instant predicted;
    struct hold hold;
};

static bool append(struct pending *pending, const struct draft *draft)
{
    struct pending_row *row = heap_new(sizeof *row + draft->id.size + draft->x.size);
    if (!row)
        return false;
    *row = (struct pending_row){.predicted = draft->predicted,
                                .hold = draft->hold,
                                .id_size = (uint32_t)draft->id.size,
                                .x_size = (uint32_t)draft->x.size};
    memcpy(mempcpy(row->bytes, draft->id.bytes, draft->id.size), draft->x.bytes, draft->x.size);
    bool good = priorities_reserve(&group_of(pending, row)->order);
    for (enum pending_note note = 0; note < NOTES; note++)
        good = good && set_note(row, note, draft->notes[note]);
    if (!good || !(pending_is_held(row) || enter_id(pending, row))) {
        free_row(row);
        return false;
    }
    join_group(pending, row);
    DL_APPEND(pending->rows, row);
    return true;
}

bool pending_admits(struct pending *pending, struct text id)
{
    if (lot_of(id) * 0x1p-32 < pending->state.share || pending->sampled.order.count == 0)
        return true;
    pending->state.predictions++;
    pending->state.fates[FATE_EVICTED]++;
    return false;
}

/* A share that fell while a row waited would favour quick labels. So it rises only by a part of the
 * free room for each turnover of the rows, and seldom has to fall again. */
static void fit_share(struct pending *pending, uint32_t most)
{
    struct pending_group *sampled = &pending->sampled;
    double *share = &pending->state.share, room = 1 - pending_fullness(sampled, most);
    if (room > 0)
        *share = lesser(*share * (1 + room / (2.0 * sampled->order.count)), 1);
    while (pending_fullness(sampled, most) > 1) {
        struct pending_row *row = pending_top(sampled);
        *share = lesser(*share, (lot_of(id_of(row)) + 1.0) * 0x1p-32);
        pending_remove(pending, row, FATE_EVICTED);
    }
}

bool pending_add(struct pending *pending, struct text id, struct text x, struct text receipt,
                 int64_t time, uint32_t most)
{
    struct pending_row *old = pending_find(pending, id);
    struct draft draft = {
        id, x, {[NOTE_RECEIPT] = receipt}, .predicted = {pending->state.predictions + 1, time}};
    if (!append(pending, &draft))
        return false;
    if (pending->sampled.order.count == 1)
        pending->state.share = 1;
    pending->state.predictions++;
    if (old)
        pending_remove(pending, old, FATE_REPLACED);
    fit_share(pending, most);
    return true;
}

void pending_promote(struct pending *pending)
{
    for (struct pending_row *row = pending_first(pending); row; row = row->next) {
        pending_annotate(pending, row, NOTE_RECEIPT, (struct text){0});
        row->notes[NOTE_RECEIPT] = row->notes[NOTE_CHALLENGERS_RECEIPT];
        row->note_sizes[NOTE_RECEIPT] = row->note_sizes[NOTE_CHALLENGERS_RECEIPT];
        row->notes[NOTE_CHALLENGERS_RECEIPT] = NULL;
        row->note_sizes[NOTE_CHALLENGERS_RECEIPT] = 0;
    }
}

void pending_dismiss(struct pending *pending)
{
    for (struct pending_row *row = pending_first(pending); row; row = row->next)
        pending_annotate(pending, row, NOTE_CHALLENGERS_RECEIPT, (struct text){0});
}

static struct pending_row *unlink_safe_rows(struct pending *pending)
{
    struct pending_row *list = NULL;
    for (struct pending_row *row = pending->rows, *next; row; row = next) {
        next = row->next;
        if (row->hold.safe) {
            DL_DELETE(pending->rows, row);
            DL_APPEND(list, row);
        }
    }
    return list;
}

void pending_take_safe_rows(struct pending *to, struct pending *from)
{
    for (struct pending_row *row; (row = pending_top(&to->safe));)
        pending_remove(to, row, FATE_LABELLED);
    if (!from)
        return;
    struct pending_row *taken = unlink_safe_rows(from);
    DL_CONCAT(taken, to->rows);
    to->rows = taken;
    uint64_t *labelled = &to->state.fates[FATE_LABELLED], count = from->safe.order.count;
    *labelled -= count < *labelled ? count : *labelled;
    if (to->state.predictions < from->state.predictions)
        to->state.predictions = from->state.predictions;
    struct pending_group emptied = to->safe;
    to->safe = from->safe;
    from->safe = emptied;
    pending_free(from);
}

static bool archive_draft(struct draft *draft, struct archive *archive)
{
    ARCHIVE(archive, draft->predicted);
    archive_text(archive, &draft->id);
    archive_text(archive, &draft->x);
    for (int note = 0; note < NOTES; note++)
        archive_text(archive, &draft->notes[note]);
    if (draft->notes[NOTE_LABEL].size > 0)
        ARCHIVE(archive, draft->hold);
    return archive->state == ARCHIVE_SOUND;
}

static void save_row(const struct pending_row *row, struct archive *archive)
{
    struct draft draft = {id_of(row), pending_x(row), .predicted = row->predicted,
                          .hold = row->hold};
    for (enum pending_note note = 0; note < NOTES; note++)
        draft.notes[note] = pending_note(row, note);
    archive_draft(&draft, archive);
}

/* So that sums and differences of times cannot overflow. */
static bool is_date(int64_t time)
{
    return time >= 0 && time < INT64_MAX / 4;
}

static void load_row(struct pending *pending, struct archive *archive)
{
    struct draft draft = {0};
    if (archive_draft(&draft, archive) &&
        archive_expect(archive,
                       is_date(draft.predicted.time) && is_date(draft.hold.labelled.time)) &&
        archive_expect(archive, draft.notes[NOTE_LABEL].size || !pending_find(pending, draft.id)))
        archive_allocated(archive, append(pending, &draft));
}

static void archive_table(struct pending *pending, struct archive *archive)
{
    uint32_t count = pending->sampled.order.count + pending->safe.order.count;
    ARCHIVE(archive, pending->state);
    archive_count(archive, &count, INT32_MAX);
    for (const struct pending_row *row = pending->rows; row; row = row->next)
        save_row(row, archive);
    if (archive_loading(archive))
        archive_expect(archive, is_date(pending->state.latest_label) && pending->state.share > 0 &&
                                    pending->state.share <= 1);
    for (; count > 0 && archive_loading(archive); count--)
        load_row(pending, archive);
}

void pending_archive(struct pending **pending, struct archive *archive)
{
    uint32_t exists = *pending && ((*pending)->rows || (*pending)->state.predictions > 0);
    if (!archive_count(archive, &exists, 1) || !exists)
        return;
    if (!*pending)
        *pending = pending_new();
    archive_allocated(archive, *pending);
    if (*pending)
        archive_table(*pending, archive);
}
