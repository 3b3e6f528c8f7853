#include "client/learnctl/read/preview.h"

#include "client/learnctl/read/cell.h"
#include "client/learnctl/read/roles.h"
#include "client/learnctl/show.h"
#include "proto/calendar.h"

#include <stdlib.h>
#include <sys/param.h>

/* It looks further only while some cell is in doubt. */
enum { USUAL_ROWS = 1000, FEW_WORDS = 8 };

struct evidence {
    uint64_t votes[NOTATION_COUNT];
    unsigned doubted;  /* notations that read some cell in different ways */
    bool has_hundreds; /* a whole number from 100 to 999, which 1.011 may follow */
    int64_t days[2];   /* of the latest date that could be either, day first and month first */
    uint64_t day_row;  /* where that was, from 1 */
    uint64_t garbled, garbled_line; /* cells that are not UTF-8, and the first of them */
};

struct preview {
    struct samples *samples;
    struct evidence *evidence;   /* for each column */
    int64_t second, last_second; /* of the day, in this row and the one before; or -1 */
    int64_t longest_step;        /* between rows of one day */
    bool has_timestamp;
    struct turn { /* of a date, from the row before to this one */
        struct evidence *evidence;
        int64_t days[2];
    } turn;
};

static struct moment moment_of(const struct readings *readings, int notation)
{
    struct moment moment;
    calendar_read(notation_date(&readings->values[notation]), &moment);
    return moment;
}

/* A row's time is that of its first timestamp, or else of its last cell that can be a time. */
static void note_time(struct preview *preview, const struct readings *readings)
{
    struct moment moment = moment_of(
        readings, readings->found & BY_CLOCK ? NOTATION_CLOCK : __builtin_ctz(readings->found));
    if (moment.has_time && !preview->has_timestamp) {
        preview->second = moment.second;
        preview->has_timestamp = moment.has_date;
    }
}

static void note_date(struct preview *preview, struct evidence *evidence,
                      const struct readings *readings)
{
    uint64_t row = preview->samples->previewed;
    if ((readings->found & BY_ORDER) != BY_ORDER || preview->turn.evidence ||
        !moment_of(readings, NOTATION_DAY_FIRST).has_date)
        return;
    preview->turn.evidence = evidence->day_row + 1 == row && row > 1 ? evidence : NULL;
    evidence->day_row = row;
    for (int order = NOTATION_DAY_FIRST; order <= NOTATION_MONTH_FIRST; order++) {
        int64_t day = moment_of(readings, order).day;
        preview->turn.days[order] = day - evidence->days[order];
        evidence->days[order] = day;
    }
}

/* Where the clock runs on evenly past midnight, the part of the date that moves is the day. */
static void note_midnight(struct preview *preview)
{
    struct turn turn = preview->turn;
    int64_t step = preview->second - preview->last_second;
    if (!turn.evidence || preview->second < 0 || preview->last_second < 0)
        return;
    if (turn.days[0] == 0)
        preview->longest_step = MAX(preview->longest_step, llabs(step));
    for (int order = NOTATION_DAY_FIRST; order <= NOTATION_MONTH_FIRST; order++)
        if (llabs(turn.days[order]) == 1 &&
            llabs(turn.days[order] * SECONDS_A_DAY + step) <= 2 * preview->longest_step)
            turn.evidence->votes[order]++;
}

static void note_cell(struct preview *preview, struct column *column, struct text cell,
                      uint64_t line)
{
    struct evidence *evidence = &preview->evidence[column - preview->samples->columns.each];
    struct readings readings;
    msgpack_object plain = cell_read(cell);
    if (samples_is_missing(preview->samples, &plain))
        return;
    unsigned found = notation_read(cell, BY_ANY, &readings);
    for (enum notation i = 0; i < NOTATION_COUNT; i++)
        evidence->votes[i] += found >> i & 1;
    evidence->has_hundreds |= plain.type == MSGPACK_OBJECT_POSITIVE_INTEGER && cell.size == 3;
    evidence->doubted |= notation_agreed(&readings) ? 0 : found;
    if (found & BY_DATE) {
        note_time(preview, &readings);
        note_date(preview, evidence, &readings);
    }
    if (found || plain.type != MSGPACK_OBJECT_STR)
        column->cells[found & BY_DATE ? KIND_DATE : KIND_NUMBER]++;
    else
        column_count_word(column, cell, line);
    if (!text_is_utf8(cell) && evidence->garbled++ == 0)
        evidence->garbled_line = line;
}

static void note_record(struct preview *preview, const struct record *record)
{
    preview->last_second = preview->second;
    preview->second = -1;
    preview->has_timestamp = false;
    preview->turn.evidence = NULL;
    for (size_t i = 0; i < record->count; i++) {
        struct column *column = columns_at(&preview->samples->columns, record, i);
        const msgpack_object *value = &record->fields[i].value;
        if (value->type == MSGPACK_OBJECT_STR)
            note_cell(preview, column, value_text(value), record->line);
        else
            column->cells[KIND_NUMBER] += !samples_is_missing(preview->samples, value);
    }
    note_midnight(preview);
}

/* Those of each family that read the most cells. */
static unsigned leaders(const struct evidence *evidence)
{
    unsigned set = BY_ANY;
    for (enum notation i = 0; i < NOTATION_COUNT; i++)
        for (enum notation rival = 0; rival < NOTATION_COUNT; rival++)
            if ((i < NOTATION_POINT) == (rival < NOTATION_POINT) &&
                evidence->votes[rival] > evidence->votes[i])
                set &= ~(1U << i);
    return set;
}

static bool is_in_doubt(const struct preview *preview)
{
    for (size_t i = 0; i < preview->samples->columns.count; i++) {
        const struct evidence *evidence = &preview->evidence[i];
        if (evidence->doubted && __builtin_popcount(leaders(evidence) & evidence->doubted) > 1)
            return true;
    }
    return false;
}

static void look(struct preview *preview)
{
    struct samples *samples = preview->samples;
    struct source *source = samples->source;
    struct lines start = source->lines;
    struct record record;
    struct error ignored;
    enum step step;
    source->lines = lines_ahead(&start);
    while ((step = source->next(source, 0, &record, &ignored)) <= STEP_BAD_ROW) {
        samples->previewed++;
        if (step == STEP_ROW)
            note_record(preview, &record);
        if (samples->previewed % USUAL_ROWS == 0 && !is_in_doubt(preview))
            break;
    }
    source->lines = start;
    samples->columns.are_all_known = step == STEP_END && start.exhausted;
}

/* Returns the notations on which the columns that tell anything agree. */
static unsigned settle_each(const struct preview *preview)
{
    const struct columns *columns = &preview->samples->columns;
    unsigned common = BY_ANY;
    for (size_t i = 0; i < columns->count; i++) {
        struct column *column = &columns->each[i];
        unsigned leading = leaders(&preview->evidence[i]);
        column->doubts_points |=
            preview->evidence[i].has_hundreds && preview->evidence[i].doubted & BY_NUMBER;
        column->is_wordy =
            column_kind(column) == KIND_WORD && column->cells[KIND_WORD] >= FEW_WORDS;
        column->notations = notation_narrow(column->notations, BY_NUMBER, leading);
        column->notations = notation_narrow(column->notations, BY_DATE, leading);
        if (column->role != ROLE_IGNORED && column_kind(column) != KIND_WORD)
            common &= leading & BY_ORDER ? leading : leading | BY_ORDER;
    }
    return common;
}

static void adopt(struct column *column, unsigned common)
{
    column->notations = notation_narrow(column->notations, BY_NUMBER, common);
    column->notations = notation_narrow(column->notations, BY_ORDER, common);
}

/* One such cell is damage, and costs its row. More are another encoding. */
static bool check_encoding(const struct preview *preview, struct error *error)
{
    const struct columns *columns = &preview->samples->columns;
    for (size_t i = 0; i < columns->count; i++) {
        if (preview->evidence[i].garbled > 1 && columns->each[i].role != ROLE_IGNORED) {
            error_set(error, ERROR_BAD_OPTION, "the text is not UTF-8; " ADVICE_ON_ENCODING);
            source_locate(preview->samples->source, preview->evidence[i].garbled_line, error);
            return false;
        }
    }
    return true;
}

static bool conclude(const struct preview *preview, struct error *error)
{
    struct columns *columns = &preview->samples->columns;
    const struct source *source = preview->samples->source;
    if (!roles_settle(columns, source, preview->samples->needs_target, error)) {
        source_locate(source, source->header.line, error);
        return false;
    }
    unsigned common = settle_each(preview);
    for (size_t i = 0; i < columns->count; i++)
        adopt(&columns->each[i], common);
    adopt(&columns->fresh, common);
    return check_encoding(preview, error);
}

bool preview_run(struct samples *samples, struct error *error)
{
    size_t room = samples->columns.slots ? COLUMNS_REMEMBERED : samples->columns.count;
    struct preview preview = {
        .samples = samples,
        .evidence = needed(calloc(room + 1, sizeof *preview.evidence)),
        .second = -1,
    };
    if (samples->source->file)
        look(&preview);
    bool done = conclude(&preview, error);
    free(preview.evidence);
    return done;
}
