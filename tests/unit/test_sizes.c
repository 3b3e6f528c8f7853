/* What a small model takes of the heap, and that keeping it small costs its novelty little. */
#include "daemon/learn/model.h"
#include "daemon/models/registry.h"
#include "tests/unit/support/chance.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/pupil.h"

enum { FEATURES = 8 };

static const char *const linear_rules[] = {"kernel=linear", "rule=kaczmarz", "rule=bregman"};

/* Every other row is a map in reverse order. Every thousand, the labels' noise comes or goes. */
static void teach(struct pupil pupil, int rows)
{
    static const uint32_t reversed[FEATURES] = {7, 6, 5, 4, 3, 2, 1, 0};
    struct chance chance = chance_seeded(1);
    for (int row = 0; row < rows; row++) {
        double x[FEATURES];
        chance_normals(&chance, FEATURES, x);
        double label = x[0] + x[7] + chance_normal(&chance) * (row / 1000 % 2 ? 1 : 0.1);
        pupil_learn(pupil, example_sparse(FEATURES, row % 2 ? reversed : NULL, x, label));
    }
}

/* With its entry in the registry. */
static double bytes_after(int rows, const char *options)
{
    size_t before = heap_used();
    struct entry *entry = entry_new(text_of("pump/99999"));
    struct pupil pupil = pupil_new(BEST_TARGET, "task=regress %s", options);
    entry->model = pupil.model;
    teach(pupil, rows);
    size_t bytes = heap_used() - before;
    entry_free(entry);
    return (double)bytes;
}

/* That leaves room, within 5,000, for longer names, the hash tables and malloc's own words. */
TEST(a_linear_model_stays_small_at_any_age)
{
    for (size_t i = 0; i < COUNT_OF(linear_rules); i++) {
        assert_at_most(bytes_after(1, linear_rules[i]), 4800);
        assert_at_most(bytes_after(30000, linear_rules[i]), 4800);
    }
}

TEST(a_kernel_model_takes_memory_as_it_grows)
{
    assert_at_most(bytes_after(0, ""), 6000);
    assert_at_most(bytes_after(1, ""), 12000);
    assert_at_most(bytes_after(200, ""), 76000);
}

static struct prediction judged(struct pupil pupil, struct workspace *work, const double *x)
{
    msgpack_object items[FEATURES], row = {MSGPACK_OBJECT_ARRAY, {.array = {FEATURES, items}}};
    for (int i = 0; i < FEATURES; i++)
        items[i] = (msgpack_object){MSGPACK_OBJECT_FLOAT64, {.f64 = x[i]}};
    struct sample sample = {.x = &row, .details = DETAIL_NOVELTY};
    struct prediction prediction;
    assert_true(model_predict(pupil.model, &sample, &prediction, work, &(struct error){0}));
    return prediction;
}

static void compare_strangeness(size_t target)
{
    struct workspace *work = workspace_new(simd_available(target));
    struct pupil coarse = pupil_new(target, "task=regress kernel=linear");
    struct pupil fine = pupil_new(target, "task=regress kernel=linear");
    struct chance chance = chance_seeded(2);
    fine.model->novelty.coarse = false;
    teach(coarse, 1000);
    teach(fine, 1000);
    for (int row = 0; row < 200; row++) {
        double x[FEATURES];
        chance_normals(&chance, FEATURES, x);
        x[0] *= row;
        assert_near(judged(coarse, work, x).strangeness, judged(fine, work, x).strangeness, 0.09);
    }
    pupil_free(coarse);
    pupil_free(fine);
    workspace_free(work);
}

TEST(coarse_exemplars_give_nearly_the_same_distances)
{
    for (size_t target = 0; target < target_count(); target++)
        compare_strangeness(target);
}

TEST(rounding_does_not_make_a_familiar_row_novel)
{
    static const double rows[][FEATURES] = {{1, 2, 3, 4}, {0, 5, 3, 1}, {7, 2, 0, 4}};
    struct workspace *work = workspace_new(simd_available(BEST_TARGET));
    struct pupil pupil = pupil_new(BEST_TARGET, "task=regress kernel=linear");
    for (size_t row = 0; row < 30000; row++)
        pupil_learn(pupil, example_dense(FEATURES, rows[row % COUNT_OF(rows)], 1));
    for (size_t row = 0; row < COUNT_OF(rows); row++)
        assert_at_most(judged(pupil, work, rows[row]).novelty, 0.7);
    assert_at_least(judged(pupil, work, (double[FEATURES]){1, 2.5, 3, 4}).novelty, 2);
    pupil_free(pupil);
    workspace_free(work);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_linear_model_stays_small_at_any_age),
        cmocka_unit_test(a_kernel_model_takes_memory_as_it_grows),
        cmocka_unit_test(coarse_exemplars_give_nearly_the_same_distances),
        cmocka_unit_test(rounding_does_not_make_a_familiar_row_novel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
