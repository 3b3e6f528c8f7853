/* Any bytes as an export: they are refused, or give one that bears every use. */
#include "daemon/learn/export.h"
#include "daemon/learn/input/classes.h"
#include "daemon/learn/random.h"
#include "proto/pack.h"
#include "tests/fuzz/support/awkward.h"
#include "tests/fuzz/support/require.h"
#include "tests/fuzz/support/script.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { WIDEST_ROW = 8, MOST_LESSONS = 9, EFFORT_NS = 200000 };

/* Writes a script that suits one model. */
struct author {
    const struct model *model;
    struct buffer out;
    uint64_t random;
};

/* `keys` more must follow. */
static void write_call(struct author *author, const char *method, size_t keys)
{
    pack_string(&author->out, method);
    pack_array(&author->out, 1);
    pack_map(&author->out, 1 + keys);
    pack_string(&author->out, "model");
    pack_string(&author->out, "m");
}

static double any_number(struct author *author)
{
    double unit = random_bits(&author->random) % 16 == 0 ? 1e6 : 10;
    return unit * (random_fraction(&author->random) - 0.5);
}

/* The model's own first features, and one more, whose categories are new to it. */
static void write_row(struct author *author)
{
    const struct names *names = &author->model->encoder.names;
    uint32_t count = 0, slots[WIDEST_ROW];
    for (uint32_t slot = 0; slot < names->count && count < WIDEST_ROW; slot++)
        if (text_is_utf8(names_get(names, slot)))
            slots[count++] = slot;
    pack_string(&author->out, "x");
    pack_map(&author->out, count + 1);
    for (uint32_t i = 0; i < count; i++) {
        pack_text(&author->out, names_get(names, slots[i]));
        pack_number(&author->out, any_number(author));
    }
    pack_string(&author->out, "weather");
    pack_string(&author->out, random_bits(&author->random) % 2 ? "rain" : "sun");
}

static void write_label(struct author *author)
{
    const struct model *model = author->model;
    uint32_t class = (uint32_t)(random_bits(&author->random) % (4 * model->classes.count + 1) / 4);
    pack_string(&author->out, "y");
    if (model->options.task == TASK_REGRESS)
        pack_number(&author->out, any_number(author));
    else if (class < model->classes.count)
        classes_pack(&model->classes, class, &author->out);
    else
        pack_string(&author->out, "another");
    pack_string(&author->out, "predictions");
    pack_bool(&author->out, true);
}

static void write_id(struct author *author, struct text packed)
{
    pack_string(&author->out, "id");
    buffer_append(&author->out, packed.bytes, packed.size);
}

static void write_questions(struct author *author)
{
    write_call(author, "status", 1);
    pack_string(&author->out, "source");
    pack_string(&author->out, "writer");
    write_call(author, "weights", 0);
    write_call(author, "predict", 2);
    write_row(author);
    write_id(author, text_of("\x7f"));
}

/* Only under the ids that seeds have, which are one byte, since others may not be MessagePack. */
static void write_labels(struct author *author)
{
    for (const char *id = "\x01\x02\x7f"; *id; id++) {
        write_call(author, "label", 3);
        write_id(author, (struct text){id, 1});
        write_label(author);
    }
}

/* With the fields of the seeds that have a station. */
static void write_record(struct author *author, int second)
{
    write_call(author, "record", 3);
    pack_string(&author->out, "time");
    pack_integer(&author->out, second * INT64_C(1000000000));
    pack_string(&author->out, "x");
    pack_map(&author->out, 3);
    pack_string(&author->out, "unit");
    pack_integer(&author->out, second % 2);
    pack_string(&author->out, "a");
    pack_integer(&author->out, second);
    write_label(author); /* which ends the record, and adds a key to the call */
}

static void write_script(struct author *author)
{
    double lessons = lesser(MOST_LESSONS, 1 + (double)EFFORT_NS /
                                                  (double)model_effort(author->model, WIDEST_ROW));
    write_questions(author);
    write_labels(author);
    for (int lesson = 0; lesson < lessons; lesson++) {
        write_call(author, "learn", 3);
        write_row(author);
        write_label(author);
    }
    for (int second = 1; author->model->station && second < 400; second *= 3)
        write_record(author, second);
    write_call(author, "explain", 1);
    write_row(author);
    write_questions(author);
}

static void exercise(struct model *model, size_t seed)
{
    struct author author = {.model = model, .random = seed};
    write_script(&author);
    struct script script = script_open(buffer_text(&author.out));
    script_play(&script, model, script_workspace(seed));
    REQUIRE(script.rest.size == 0);
    script_close(&script);
    buffer_free(&author.out);
}

/* With its checksum mended, as a faulty program would have written it. */
static struct model *load(const uint8_t *data, size_t size)
{
    char *bytes = heap_new(size);
    REQUIRE(bytes);
    memcpy(bytes, data, size);
    if (size >= sizeof(uint64_t)) {
        uint64_t checksum = XXH3_64bits(bytes, size - sizeof checksum);
        memcpy(bytes + size - sizeof checksum, &checksum, sizeof checksum);
    }
    struct error error;
    struct model *model = export_load((struct text){bytes, size}, &error);
    REQUIRE(model || (error.code == ERROR_BAD_EXPORT && text_is_utf8(text_of(error.message))));
    heap_free(bytes);
    return model;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct model *model = load(data, size);
    if (!model)
        return 0;
    exercise(model, size);
    require_reloadable(model);
    model_free(model);
    return 0;
}

/* A model is mostly numbers at fixed places, which half of the mutations leave where they are. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    uint64_t random = seed;
    if (size < sizeof(double) || seed % 2 == 0)
        return LLVMFuzzerMutate(data, size, room);
    double wide = awkward_number(&random);
    float narrow = (float)wide;
    uint64_t small = random_bits(&random) % 8 - 2; /* or, wrapped around, among the largest */
    const struct text forms[] = {
        {(char *)&wide, 8}, {(char *)&narrow, 4}, {(char *)&small, 8}, {(char *)&small, 4}};
    struct text form = forms[random_bits(&random) % COUNT_OF(forms)];
    memcpy(data + random_bits(&random) % (size - form.size + 1), form.bytes, form.size);
    return size;
}
