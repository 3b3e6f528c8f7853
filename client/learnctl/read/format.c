#include "client/learnctl/read/format.h"

#include "client/learnctl/read/cell.h"
#include "client/learnctl/read/libsvm.h"

/* A comment or a code fence may come before the first record. */
enum { LINES_JUDGED = 3 };

#define SAVE_AS_CSV "; save it as CSV"
#define UNPACK(program) "; pipe it through `" program "` and read - instead"

static const struct {
    struct text start;
    const char *kind;
} signatures[] = {
    {TEXT("PK\3\4"), "a workbook (xlsx, ods) or a zip archive; save it as CSV, or unpack it"},
    {TEXT("\xd0\xcf\x11\xe0"), "an Excel workbook" SAVE_AS_CSV},
    {TEXT("PAR1\x15"), "a Parquet file" SAVE_AS_CSV},
    {TEXT("ARROW1\0"), "an Arrow file" SAVE_AS_CSV},
    {TEXT("SQLite format 3\0"), "an SQLite database; save a table as CSV"},
    {TEXT("\x93NUMPY"), "a NumPy array" SAVE_AS_CSV},
    {TEXT("%PDF-"), "a PDF document; save the table as CSV"},
    {TEXT("<?xml"), "XML" SAVE_AS_CSV},
    {TEXT("<!DOCTYPE"), "a web page; download the data itself"},
    {TEXT("\x1f\x8b"), "compressed with gzip" UNPACK("zcat")},
    {TEXT("\x28\xb5\x2f\xfd"), "compressed with zstd" UNPACK("zstdcat")},
    {TEXT("\3757zXZ"), "compressed with xz" UNPACK("xzcat")},
    {TEXT("BZh91AY"), "compressed with bzip2" UNPACK("bzcat")},
    {TEXT("\xff\xfe\0\0"), "UTF-32; give --encoding utf-32"},
    {TEXT("\xff\xfe"), "UTF-16; give --encoding utf-16"},
    {TEXT("\xfe\xff"), "UTF-16; give --encoding utf-16"},
};

static bool check_signature(const struct lines *lines, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        struct text start = signatures[i].start;
        if (lines->end - lines->start >= start.size &&
            memcmp(lines->bytes + lines->start, start.bytes, start.size) == 0)
            return FAIL(error, ERROR_BAD_REQUEST, "this is %s", signatures[i].kind);
    }
    return true;
}

/* The next line that is neither blank nor a comment. */
static enum step next_line(struct lines *ahead, struct text *line, struct error *error)
{
    enum step step;
    do
        step = lines_next(ahead, 0, line, error);
    while (step == STEP_ROW && ((*line = text_trim(*line)).size == 0 || line->bytes[0] == '#'));
    return step;
}

static bool opens_object(struct text line)
{
    return text_take(&line, "{") && (line = text_trim(line)).size > 0 &&
           strchr("\"'}", line.bytes[0]);
}

static bool opens_document(struct text line)
{
    return text_is(line, "{") ||
           (text_take(&line, "[") && (line.size == 0 || text_trim(line).bytes[0] == '{'));
}

static enum format judge(struct lines *ahead, struct text line)
{
    struct error ignored;
    msgpack_object label;
    bool only_labels = true;
    for (int judged = 0; judged < LINES_JUDGED; judged++) {
        if (opens_object(line))
            return FORMAT_JSONL;
        if (only_labels && libsvm_is_record(line))
            return FORMAT_LIBSVM;
        only_labels &= cell_read_number(line, &label);
        if (next_line(ahead, &line, &ignored) != STEP_ROW)
            break;
    }
    return FORMAT_CSV;
}

static bool choose(struct source *source, const struct invocation *given, struct lines *ahead,
                   struct text line, struct error *error)
{
    bool may_be_json = given->format == FORMAT_UNKNOWN || given->format == FORMAT_JSONL;
    if (may_be_json && opens_document(line))
        return FAIL(error, ERROR_BAD_REQUEST,
                    "this is one JSON document, not an object a line; pipe it through `jq -c %s` "
                    "and read - instead",
                    line.bytes[0] == '[' ? "'.[]'" : ".");
    source->format = given->format      ? given->format
                     : given->separator ? FORMAT_CSV
                                        : judge(ahead, line);
    return true;
}

bool format_find(struct source *source, const struct invocation *given, struct error *error)
{
    struct lines ahead;
    struct text line;
    enum step step;
    do {
        if (!lines_gather(&source->lines, error) || !check_signature(&source->lines, error))
            return false;
        ahead = lines_ahead(&source->lines);
        step = next_line(&ahead, &line, error);
    } while (step == STEP_END && lines_can_gather(&source->lines));
    if (step == STEP_FAILED)
        source->header.line = ahead.number;
    return step != STEP_FAILED &&
           choose(source, given, &ahead, step == STEP_ROW ? line : text_of(""), error);
}
