/* Loading refuses what would be unsafe to use, and nothing that samples can make of a model. */
#include "daemon/learn/input/classes.h"
#include "daemon/learn/model.h"
#include "daemon/learn/rules/kernel_sgd.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/kinds.h"

/* It has every part: three classes, categories, history, past rows, and two that await labels. */
static struct pupil full_model(const char *task)
{
    struct pupil pupil = pupil_new(BEST_TARGET, "task=%s budget=8 history=2", task);
    struct stream stream = {.chance = chance_seeded(1),
                            .width = 3,
                            .classes = 3,
                            .layout = LAYOUT_SHUFFLED,
                            .raw = true};
    for (int step = 0; step < 60; step++)
        pupil_learn(pupil, stream_next(&stream));
    pupil_keep(pupil, 1, stream_next(&stream));
    pupil_keep(pupil, 2, stream_next(&stream));
    return pupil;
}

static bool reloads(struct pupil pupil)
{
    struct buffer checkpoint = pupil_save(pupil);
    struct error error;
    bool loaded = pupil_try_load(&pupil, BEST_TARGET, buffer_text(&checkpoint), &error);
    pupil_free(pupil);
    buffer_free(&checkpoint);
    assert_that(loaded || error.code == ERROR_DAMAGED_MODEL);
    return loaded;
}

/* Saving checks nothing, so a fault is planted in the model itself for a moment. */
static void assert_refused_with(struct pupil pupil, const void *place, const void *wrong,
                                size_t size)
{
    char right[8];
    memcpy(right, place, size);
    memcpy((void *)place, wrong, size);
    assert_that(!reloads(pupil));
    memcpy((void *)place, right, size);
    assert_that(reloads(pupil));
}

TEST(a_number_that_becomes_an_index_or_a_count_must_be_in_range)
{
    struct pupil pupil = full_model("classify");
    struct model *model = pupil.model;
    const double *places[] = {
        &model->state.rehearsals_due,
        &model->score.state.usual,
        &model->score.state.last,
        &reservoir_get(model->reservoir, 5, model->learner->features)->label,
        &((struct kernel_sgd *)model->learner)->blend.state.count,
        grid_doubles(&model->history, 0) + 1,
    };
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        check_case("place %zu", i);
        assert_refused_with(pupil, places[i], &(double){-1}, sizeof(double));
        assert_refused_with(pupil, places[i], &(double){i < 4 ? 3 : 1e30}, sizeof(double));
        if (i < 5) /* in the history, it means none */
            assert_refused_with(pupil, places[i], &(double){NAN}, sizeof(double));
    }
    pupil_free(pupil);
}

TEST(every_dimension_must_belong_to_a_feature)
{
    struct pupil pupil = full_model("regress");
    const struct embedding *embedding = &((struct kernel_sgd *)pupil.model->learner)->embedding;
    assert_that(embedding_has(embedding, 0));
    assert_refused_with(pupil, embedding->seats.cells, &(uint16_t){0}, sizeof(uint16_t));
    pupil_free(pupil);
}

TEST(a_pending_row_must_be_one_that_a_prediction_could_leave)
{
    struct pupil pupil = full_model("classify");
    struct pending_row *row = pupil.model->pending->rows;
    const char *x = pending_x(row).bytes, *prediction = row->notes[NOTE_RECEIPT];
    assert_refused_with(pupil, x, "\xdd\xff\xff\xff\xff", 5); /* an array of 2^32 - 1 values */
    assert_refused_with(pupil, x, "\x80", 1);
    assert_refused_with(pupil, row->bytes, "\x02", 1);
    assert_refused_with(pupil, prediction + offsetof(struct prediction, class), "\x03", 1);
    assert_refused_with(pupil, prediction + offsetof(struct prediction, classes), "\x04", 1);
    assert_refused_with(pupil, prediction + offsetof(struct prediction, to_previous), &(double){1},
                        sizeof(double));
    assert_refused_with(pupil, &row->note_sizes[NOTE_RECEIPT], "\x08", 1);
    assert_refused_with(pupil, &row->predicted.time, &(int64_t){INT64_MAX}, sizeof(int64_t));
    assert_refused_with(pupil, &pupil.model->pending->state.share, &(double){0}, sizeof(double));
    pupil_free(pupil);
}

static bool loads_with_name(bool of_class, struct text name)
{
    struct pupil pupil = pupil_new(BEST_TARGET, "task=classify kernel=gaussian scale=false");
    assert_true(names_add(of_class ? &pupil.model->classes : &pupil.model->encoder.names, name));
    bool loaded = reloads(pupil);
    pupil_free(pupil);
    return loaded;
}

TEST(names_must_be_ones_that_samples_could_bring)
{
    static const struct {
        struct text name;
        bool of_class, good;
    } cases[] = {
        {TEXT("colour\xffred"), false, true},
        {TEXT("\37612\3773"), false, true},
        {TEXT("caf\xe9"), false, false},
        {TEXT("colour\xffred\xff"), false, false},
        {TEXT("\xfex"), false, false},
        {TEXT("\x05yes"), true, true},
        {TEXT("\x05\xe9"), true, false},
        {TEXT("\x01\x02"), true, false},     /* neither true nor false */
        {TEXT("\x03positive"), true, false}, /* by its type, a negative integer */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        bool loaded = loads_with_name(cases[i].of_class, cases[i].name);
        check_case("name %zu", i);
        assert_exactly(loaded, cases[i].good);
    }
}

static bool loads_with_source(size_t length, uint64_t highest)
{
    static const char name[LIMIT_SOURCE_BYTES + 1];
    struct pupil pupil = pupil_new(BEST_TARGET, "task=regress");
    *sources_enter(&pupil.model->sources, (struct text){name, length}) = highest;
    bool loaded = reloads(pupil);
    pupil_free(pupil);
    return loaded;
}

TEST(a_source_must_be_one_that_a_call_could_name)
{
    assert_that(loads_with_source(LIMIT_SOURCE_BYTES, INT64_MAX));
    assert_that(!loads_with_source(LIMIT_SOURCE_BYTES + 1, 1));
    assert_that(!loads_with_source(0, 1));
    assert_that(!loads_with_source(1, UINT64_C(1) << 63));
}

TEST(no_name_may_come_twice)
{
    struct pupil pupil = full_model("classify");
    const struct names *features = &pupil.model->encoder.names;
    assert_refused_with(pupil, names_get(features, names_find(features, text_of("1"))).bytes, "2",
                        1);
    assert_refused_with(pupil, names_get(&pupil.model->classes, 1).bytes + 1, "\x02", 1);
    pupil_free(pupil);
}

/* Names alone, for the most weights that a model may have: 64 MiB of them in each table. */
TEST(a_small_checkpoint_cannot_claim_much_memory)
{
    struct pupil pupil = pupil_new(BEST_TARGET, "task=classify rule=bregman");
    struct buffer checkpoint = {0};
    struct archive archive = {.out = &checkpoint};
    for (uint32_t i = 0; i < LIMIT_WEIGHTS / LIMIT_CLASSES; i++) {
        char name[] = {MSGPACK_OBJECT_STR, (char)(i % 128), (char)(i / 128)};
        assert_true(names_add(&pupil.model->encoder.names, (struct text){name, sizeof name}));
        assert_true(i >= LIMIT_CLASSES ||
                    names_add(&pupil.model->classes, (struct text){name, sizeof name}));
    }
    encoder_archive(&pupil.model->encoder, &archive);
    classes_archive(&pupil.model->classes, LIMIT_CLASSES, &archive);

    struct model *model = model_new(&pupil.model->options, &no_wiring);
    size_t before = heap_used();
    archive = (struct archive){.in = buffer_text(&checkpoint)};
    model_archive(model, &archive);
    assert_that(archive.state == ARCHIVE_DAMAGED && model->classes.count == LIMIT_CLASSES);
    assert_at_most((double)(heap_used() - before), 8.0 * (double)checkpoint.size);
    model_free(model);
    buffer_free(&checkpoint);
    pupil_free(pupil);
}

#define ROW example_dense(1, &(double){1}, 1)

TEST(a_prediction_whose_distance_from_the_centre_is_nan_still_gets_an_interval)
{
    struct pupil pupil = full_model("regress");
    pupil.model->label.now.inverse = INFINITY;
    assert_exactly(pupil_keep(pupil, 3, ROW).value, model_label_centre(pupil.model));
    pupil_free(pupil);
}

TEST(the_count_of_rows_compared_for_novelty_may_wrap_around)
{
    struct pupil pupil = full_model("regress");
    pupil.model->novelty.state.count = UINT64_MAX;
    pupil_learn(pupil, ROW);
    assert_that(pupil.model->novelty.state.count == 0 && reloads(pupil));
    pupil_free(pupil);
}

TEST(a_wandering_level_does_not_move_the_class_of_a_past_row)
{
    struct pupil pupil = full_model("classify"), sound = full_model("classify");
    struct reservoir *reservoir = pupil.model->reservoir;
    for (uint32_t i = 0; i < reservoir->count; i++)
        ((struct memory *)reservoir_get(reservoir, i, pupil.model->learner->features))->wander =
            -1e9;
    for (int step = 0; step < 20; step++) {
        double expected = pupil_learn(sound, ROW).probabilities[1];
        assert_exactly(pupil_learn(pupil, ROW).probabilities[1], expected);
    }
    pupil_free(pupil);
    pupil_free(sound);
}

static void check_extremes(const struct kind *kind, struct stream *stream)
{
    static const double extremes[] = {1e100, -1e100, 1e38, 1e18, 1e-30, 5e-324, 0};
    struct pupil pupil = kind_pupil(kind, stream, 8, BEST_TARGET);
    struct error error;
    for (int step = 0; step < 60; step++) {
        struct example example = stream_next(stream);
        double extreme = extremes[chance_below(&stream->chance, COUNT_OF(extremes))];
        stream->values[0] = step % 3 == 0 ? extreme : stream->values[0];
        example.weight = step % 5 == 0 ? extreme : 1;
        example.label = step % 7 == 0 && stream->classes == 0 ? extreme : example.label;
        pupil_try_learn(pupil, example, &error);
        assert_that(reloads(pupil));
    }
    pupil_free(pupil);
}

TEST(whatever_extreme_samples_make_of_a_model_loads)
{
    kinds_each(3, check_extremes);
}

/* Which is why loading does not ask for finite numbers. */
TEST(a_sound_model_may_hold_an_infinity)
{
    struct pupil pupil = pupil_new(BEST_TARGET, "task=regress kernel=polynomial scale=false");
    const struct dictionary *dictionary = &((struct kernel_sgd *)pupil.model->learner)->dictionary;
    pupil_learn(pupil, example_dense(1, &(double){1e18}, 1));
    assert_that(isinf(dictionary_trait(dictionary, CENTRE_SELF)[0]));
    assert_that(reloads(pupil));
    pupil_free(pupil);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_number_that_becomes_an_index_or_a_count_must_be_in_range),
        cmocka_unit_test(every_dimension_must_belong_to_a_feature),
        cmocka_unit_test(a_pending_row_must_be_one_that_a_prediction_could_leave),
        cmocka_unit_test(names_must_be_ones_that_samples_could_bring),
        cmocka_unit_test(a_source_must_be_one_that_a_call_could_name),
        cmocka_unit_test(no_name_may_come_twice),
        cmocka_unit_test(a_small_checkpoint_cannot_claim_much_memory),
        cmocka_unit_test(a_prediction_whose_distance_from_the_centre_is_nan_still_gets_an_interval),
        cmocka_unit_test(the_count_of_rows_compared_for_novelty_may_wrap_around),
        cmocka_unit_test(a_wandering_level_does_not_move_the_class_of_a_past_row),
        cmocka_unit_test(whatever_extreme_samples_make_of_a_model_loads),
        cmocka_unit_test(a_sound_model_may_hold_an_infinity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
