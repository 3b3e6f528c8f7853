/* Planted solutions come back: a linear system's by replay, and a sparse one's by Bregman. */
#include "daemon/learn/reservoir.h"
#include "tests/unit/support/chance.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/pupil.h"

enum { EQUATIONS = 300, UNKNOWNS = 20, FEATURES = WIDEST_EXAMPLE, PLANTED = 10 };

/* The largest relative error of an unknown after one pass. Columns' units span `decades`. */
static double solve(const char *options, double decades, double intercept)
{
    struct chance chance = chance_seeded(1);
    struct pupil pupil = pupil_new(BEST_TARGET, "task=regress rule=kaczmarz %s", options);
    double solution[UNKNOWNS], units[UNKNOWNS], x[UNKNOWNS], worst = 0;
    for (int i = 0; i < UNKNOWNS; i++) {
        units[i] = pow(10, decades * (i / (UNKNOWNS - 1.0) - 1 / 3.0));
        solution[i] = (i % 2 ? 1 : -1) * chance_uniform(&chance, 1, 2) / units[i];
    }
    for (int row = 0; row < EQUATIONS; row++) {
        double y = intercept;
        for (int i = 0; i < UNKNOWNS; i++) {
            x[i] = units[i] * (chance_normal(&chance) + intercept);
            y += solution[i] * x[i];
        }
        pupil_learn(pupil, example_dense(UNKNOWNS, x, y));
    }
    for (uint32_t i = 0; i < UNKNOWNS; i++) {
        double error = fabs(pupil_weight(pupil, 0, i) / solution[i] - 1);
        worst = error <= worst ? worst : error;
    }
    pupil_free(pupil);
    return worst;
}

TEST(textbook_replay_solves_a_system_in_one_pass)
{
    assert_at_most(solve("step=1 scale=false bias=false replay=20", 0, 0), 1e-9);
    assert_at_least(solve("step=1 scale=false bias=false", 0, 0), 1e-6);
}

TEST(default_replay_solves_a_system_in_one_pass)
{
    assert_at_most(solve("replay=50", 0, 0), 1e-9);
    assert_at_least(solve("", 0, 0), 1e-6);
}

TEST(default_replay_solves_a_system_in_raw_units)
{
    assert_at_most(solve("replay=50", 9, 10), 1e-9);
}

static void offer(struct reservoir *reservoir, double label, double norm, uint32_t budget)
{
    double values[ROW_PADDING] = {sqrt(norm)};
    struct memory memory = {
        .row = {.count = 1, .values = values}, .label = label, .weight = 1, .norm = norm};
    assert_true(reservoir_reserve(reservoir, &memory.row, budget));
    reservoir_offer(reservoir, &memory, budget);
}

TEST(the_reservoir_draws_in_proportion_to_squared_norms)
{
    enum { DRAWS = 100000 };
    static const double norms[] = {0, 1, 4, 0, 9, 2, 0}, total = 16;
    struct reservoir *reservoir = reservoir_new(true);
    double shares[COUNT_OF(norms)] = {0};
    for (uint32_t i = 0; i < COUNT_OF(norms); i++)
        offer(reservoir, i, norms[i], COUNT_OF(norms));
    for (int draw = 0; draw < DRAWS; draw++) {
        const struct memory *memory = reservoir_draw(reservoir, 1);
        assert_exactly(memory->row.values[0], sqrt(norms[(size_t)memory->label]));
        shares[(size_t)memory->label] += 1.0 / DRAWS;
    }
    for (size_t i = 0; i < COUNT_OF(norms); i++)
        assert_near(shares[i], norms[i] / total, norms[i] > 0 ? 0.01 : 0);
    reservoir_free(reservoir);
}

TEST(the_reservoir_is_bounded_and_moves_on_with_the_stream)
{
    enum { BUDGET = 32, OFFERS = 20000, DRAWS = 5000 };
    struct reservoir *reservoir = reservoir_new(true);
    bool drawn[OFFERS] = {0};
    double distinct = 0;
    for (int i = 0; i < OFFERS; i++)
        offer(reservoir, i, 1 + i % 3, BUDGET);
    for (int draw = 0; draw < DRAWS; draw++) {
        size_t label = (size_t)reservoir_draw(reservoir, 1)->label;
        assert_true(label >= OFFERS / 2);
        distinct += !drawn[label];
        drawn[label] = true;
    }
    assert_exactly(distinct, BUDGET);
    reservoir_free(reservoir);
}

static double unit_of(uint32_t feature)
{
    static const double units[] = {1e-3, 0.1, 1, 30, 1e3, 1e5, 1e6};
    return units[feature % COUNT_OF(units)];
}

/* In the feature's own unit. */
static double planted_weight(uint32_t feature)
{
    uint32_t spacing = FEATURES / PLANTED, rank = feature / spacing;
    return feature % spacing == 123 ? (rank % 2 ? 1 : -1) * (1 + 0.1 * rank) : 0;
}

static void teach_planted(struct pupil pupil, int rows, uint32_t row_length)
{
    static uint32_t features[FEATURES];
    static double x[FEATURES];
    struct chance chance = chance_seeded(2);
    bool dense = row_length == FEATURES;
    for (uint32_t i = 0; i < FEATURES; i++)
        features[i] = i;
    for (int row = 0; row < rows; row++) {
        double y = 5 + 0.1 * chance_normal(&chance);
        chance_pick(&chance, features, FEATURES, dense ? 0 : row_length);
        for (uint32_t i = 0; i < row_length; i++) {
            double cause = chance_uniform(&chance, -1.7, 1.7);
            x[i] = cause * unit_of(features[i]);
            y += cause * planted_weight(features[i]);
        }
        struct example example = example_sparse(row_length, dense ? NULL : features, x, y);
        example.packed = dense;
        pupil_learn(pupil, example);
    }
}

static void check_finds_planted(const char *options, int rows, uint32_t row_length)
{
    struct pupil pupil = pupil_new(BEST_TARGET, "task=regress rule=bregman %s", options);
    double false_finds = 0;
    teach_planted(pupil, rows, row_length);
    for (uint32_t feature = 0; feature < FEATURES; feature++) {
        double weight = pupil_weight(pupil, 0, feature) * unit_of(feature);
        if (planted_weight(feature) != 0)
            assert_near(weight, planted_weight(feature), 0.2);
        else
            false_finds += weight != 0;
    }
    pupil_free(pupil);
    assert_exactly(false_finds, 0);
}

TEST(bregman_finds_ten_features_among_ten_thousand)
{
    check_finds_planted("", 3000, FEATURES);
}

TEST(bregman_finds_them_in_sparse_rows)
{
    check_finds_planted("sparse=true", 40000, 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(textbook_replay_solves_a_system_in_one_pass),
        cmocka_unit_test(default_replay_solves_a_system_in_one_pass),
        cmocka_unit_test(default_replay_solves_a_system_in_raw_units),
        cmocka_unit_test(the_reservoir_draws_in_proportion_to_squared_norms),
        cmocka_unit_test(the_reservoir_is_bounded_and_moves_on_with_the_stream),
        cmocka_unit_test(bregman_finds_ten_features_among_ten_thousand),
        cmocka_unit_test(bregman_finds_them_in_sparse_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
