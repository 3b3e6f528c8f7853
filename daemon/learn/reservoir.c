#include "daemon/learn/reservoir.h"

#include "daemon/learn/numeric.h"
#include "daemon/learn/random.h"
#include "proto/limits.h"

/* A uniform sample of an endless stream would freeze, and hold the model back when things change.
 * So one row in this many is kept at least. */
enum { SLOWEST_TURNOVER = 16 };

static struct memory *memory_at(const struct reservoir *reservoir, uint32_t index)
{
    return (struct memory *)grid_row(&reservoir->memories, 0) + index;
}

struct reservoir *reservoir_new(bool weighted)
{
    struct reservoir *reservoir = heap_zeroed(sizeof *reservoir);
    if (reservoir)
        reservoir->weighted = weighted;
    return reservoir;
}

static bool reserve(struct reservoir *reservoir, uint32_t count)
{
    return grid_reserve_list(&reservoir->memories, count * sizeof(struct memory)) &&
           (!reservoir->weighted || grid_reserve_list(&reservoir->totals, count * sizeof(double)));
}

/* Values are only ever read as vectors of doubles, which need less padding than slots. */
static uint32_t values_for(uint32_t count)
{
    return round_up(count + !count, VECTOR_BYTES / sizeof(double));
}

/* Values and then slots share one allocation. */
static uint32_t *slots_of(const struct row *row)
{
    return (uint32_t *)(row->values + values_for(row->count));
}

static size_t bytes_for(uint32_t count, bool has_slots)
{
    return values_for(count) * sizeof(double) +
           (has_slots ? round_up(count, ROW_PADDING) * sizeof(uint32_t) : 0);
}

/* Keeps the row's allocation if it is the right size. Short of memory, it takes over `spare`. */
static bool allocate_row(struct row *row, uint32_t count, bool has_slots, struct grid *spare)
{
    double *values = row->values;
    if (!values || bytes_for(count, has_slots) != bytes_for(row->count, row->slots)) {
        values = heap_aligned(sizeof(double), bytes_for(count, has_slots));
        if (!values && !(values = grid_detach(spare)))
            return false;
        heap_free(row->values);
    }
    *row = (struct row){.count = count, .values = values};
    for (uint32_t i = count; i < values_for(count); i++)
        row->values[i] = NAN;
    row->slots = has_slots ? slots_of(row) : NULL;
    return true;
}

static void add_up_from(struct reservoir *reservoir, uint32_t first)
{
    double *totals = (double *)reservoir->totals.cells;
    for (uint32_t i = first; reservoir->weighted && i < reservoir->count; i++)
        totals[i] = (i ? totals[i - 1] : 0) + memory_at(reservoir, i)->norm;
}

/* Strangers are left out: the spare slot that they hold will one day be a feature's. */
static void copy_row(struct row *to, const struct row *from, struct grid *spare)
{
    uint32_t count = from->count;
    for (uint32_t i = 0; from->slots && i < from->count; i++)
        count -= isnan(from->values[i]) != 0;
    allocate_row(to, count, from->slots, spare);
    for (uint32_t i = 0, kept = 0; i < from->count; i++) {
        if (from->slots && isnan(from->values[i]))
            continue;
        if (from->slots)
            slots_of(to)[kept] = from->slots[i];
        to->values[kept++] = from->values[i];
    }
}

bool reservoir_reserve(struct reservoir *reservoir, const struct row *row, uint32_t budget)
{
    return reserve(reservoir, reservoir->count + (reservoir->count < budget)) &&
           grid_reserve_list(&reservoir->spare, bytes_for(row->count, row->slots));
}

void reservoir_offer(struct reservoir *reservoir, const struct memory *memory, uint32_t budget)
{
    double among = lesser((double)++reservoir->offered, (double)budget * SLOWEST_TURNOVER);
    uint32_t index = reservoir->count;
    if (index == budget || reservoir->values + memory->row.count > LIMIT_REPLAY_VALUES) {
        index = (uint32_t)(random_fraction(&reservoir->random) * among);
        if (index >= reservoir->count ||
            reservoir->values - memory_at(reservoir, index)->row.count + memory->row.count >
                LIMIT_REPLAY_VALUES)
            return;
    }
    struct memory *place = memory_at(reservoir, index);
    uint32_t replaced = place->row.count;
    copy_row(&place->row, &memory->row, &reservoir->spare);
    reservoir->values = reservoir->values - replaced + place->row.count;
    *place =
        (struct memory){place->row, memory->label, memory->weight, memory->norm, memory->wander};
    reservoir->count += index == reservoir->count;
    add_up_from(reservoir, index);
}

const struct memory *reservoir_get(struct reservoir *reservoir, uint32_t index, uint32_t features)
{
    struct memory *memory = memory_at(reservoir, index);
    struct row *row = &memory->row;
    for (uint32_t i = row->count; row->slots && i < round_up(row->count, ROW_PADDING); i++)
        slots_of(row)[i] = features;
    return memory;
}

const struct memory *reservoir_draw(struct reservoir *reservoir, uint32_t features)
{
    double fraction = random_fraction(&reservoir->random);
    if (!reservoir->weighted)
        return reservoir_get(reservoir, (uint32_t)(fraction * reservoir->count), features);
    const double *totals = grid_doubles(&reservoir->totals, 0);
    double mark = fraction * totals[reservoir->count - 1];
    uint32_t first = 0;
    for (uint32_t span = reservoir->count; span > 1; span -= span / 2)
        first += totals[first + span / 2 - 1] <= mark ? span / 2 : 0;
    return reservoir_get(reservoir, first, features);
}

static void archive_memory(struct memory *memory, uint32_t features, struct archive *archive)
{
    struct row *row = &memory->row;
    uint32_t count = row->count, has_slots = row->slots != NULL;
    archive_count(archive, &count, features);
    archive_count(archive, &has_slots, 1);
    if (archive_loading(archive))
        archive_allocated(archive, allocate_row(row, count, has_slots, &(struct grid){0}));
    if (!archive_bytes(archive, row->values, count * sizeof(double)))
        return;
    for (uint32_t i = 0; has_slots && i < count; i++)
        archive_count(archive, &slots_of(row)[i], features - 1);
    ARCHIVE(archive, memory->label);
    ARCHIVE(archive, memory->weight);
    ARCHIVE(archive, memory->norm);
    ARCHIVE(archive, memory->wander);
}

void reservoir_archive(struct reservoir *reservoir, uint32_t budget, uint32_t features,
                       struct archive *archive)
{
    uint32_t count = reservoir->count;
    ARCHIVE(archive, reservoir->offered);
    ARCHIVE(archive, reservoir->random);
    if (!archive_count(archive, &count, budget) ||
        !archive_holds(archive, count * sizeof(double)) ||
        !archive_allocated(archive, reserve(reservoir, count)))
        return;
    reservoir->count = count;
    for (uint32_t i = 0; i < count; i++)
        archive_memory(memory_at(reservoir, i), features, archive);
    if (!archive_loading(archive))
        return;
    add_up_from(reservoir, 0);
    for (uint32_t i = 0; i < count; i++)
        reservoir->values += memory_at(reservoir, i)->row.count;
}

void reservoir_clear(struct reservoir *reservoir)
{
    for (uint32_t i = 0; i < reservoir->count; i++) {
        heap_free(memory_at(reservoir, i)->row.values);
        *memory_at(reservoir, i) = (struct memory){0};
    }
    reservoir->offered = reservoir->values = reservoir->count = 0;
}

void reservoir_free(struct reservoir *reservoir)
{
    if (!reservoir)
        return;
    reservoir_clear(reservoir);
    grid_free(&reservoir->memories);
    grid_free(&reservoir->totals);
    grid_free(&reservoir->spare);
    heap_free(reservoir);
}
