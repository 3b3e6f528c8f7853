/* A restore hands the rows that await labels to another version of their model. */
#include "daemon/learn/late.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/kinds.h"

#define ROW(label) example_dense(2, (const double[]){label, 1}, label)

/* The options are a classifier's. Each row gives its label away. */
static struct pupil taught(const char *options, const char *labels)
{
    struct pupil pupil = pupil_new(BEST_TARGET, "task=classify %s", options);
    for (int round = 0; round < 100; round++)
        for (const char *label = labels; *label; label++)
            pupil_learn(pupil, ROW(*label - '0'));
    return pupil;
}

static void assert_same_model(struct pupil pupil, struct pupil other)
{
    struct buffer checkpoint = pupil_save(other);
    assert_that(pupil_saves_as(pupil, &checkpoint));
    buffer_free(&checkpoint);
}

static void check_older_versions(const struct kind *kind, struct stream *stream)
{
    if (stream->layout == LAYOUT_PACKED)
        return;
    struct pupil live = kind_pupil(kind, stream, 8, BEST_TARGET);
    for (int step = 0; step < 8; step++)
        pupil_learn(live, stream_next(stream));
    struct pupil older = pupil_copy(live, BEST_TARGET);
    for (int step = 0; step < 40; step++)
        pupil_learn(live, stream_next(stream));
    struct example example = stream_next(stream);
    double served = pupil_keep(live, 1, example).value, fresh = pupil_predict(older, example).value;
    bool lost_classes = live.model->classes.count > older.model->classes.count;
    late_hand_over(live.model, older.model);

    struct pupil restarted = pupil_copy(older, BEST_TARGET);
    assert_exactly(pupil_label(restarted, 1, example.label), lost_classes ? fresh : served);
    assert_exactly((double)restarted.model->state.seen, 9);
    assert_exactly(restarted.model->interval.state.delay, 0);
    pupil_free(live);
    pupil_free(older);
    pupil_free(restarted);
}

TEST(an_older_version_learns_a_row_that_a_later_one_predicted)
{
    kinds_each(5, check_older_versions);
}

/* Even if the row was not handed over with care, as in an import. */
TEST(a_prediction_of_a_class_that_is_gone_gives_way_to_a_fresh_one)
{
    struct pupil live = taught("", "0123"), older = taught("", "01");
    assert_exactly(pupil_keep(live, 1, ROW(3)).value, 3);
    older.model->pending = live.model->pending;
    live.model->pending = NULL;
    struct pupil prompt = taught("", "01");
    double fresh = pupil_learn(prompt, ROW(3)).value;
    assert_exactly(pupil_label(older, 1, 3), fresh);
    pending_free(older.model->pending); /* which has counted the row */
    older.model->pending = NULL;
    assert_same_model(older, prompt);
    pupil_free(live);
    pupil_free(older);
    pupil_free(prompt);
}

TEST(a_class_is_not_mistaken_for_another_with_its_number)
{
    struct pupil live = taught("", "012"), other = taught("", "021");
    assert_exactly(pupil_keep(live, 1, ROW(2)).value, 2);
    late_hand_over(live.model, other.model);
    assert_exactly(pupil_label(other, 1, 2), 2);
    pupil_free(live);
    pupil_free(other);
}

TEST(an_earlier_label_of_a_class_that_is_gone_makes_no_feature)
{
    struct pupil live = taught("history=1", "012"), older = taught("history=1", "01");
    uint32_t features = older.model->encoder.names.count;
    pupil_keep(live, 1, ROW(0));
    late_hand_over(live.model, older.model);
    pupil_label(older, 1, 0);
    assert_exactly(older.model->encoder.names.count, features);
    pupil_free(live);
    pupil_free(older);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_older_version_learns_a_row_that_a_later_one_predicted),
        cmocka_unit_test(a_prediction_of_a_class_that_is_gone_gives_way_to_a_fresh_one),
        cmocka_unit_test(a_class_is_not_mistaken_for_another_with_its_number),
        cmocka_unit_test(an_earlier_label_of_a_class_that_is_gone_makes_no_feature),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
