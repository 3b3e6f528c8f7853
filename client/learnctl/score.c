#include "client/learnctl/score.h"

#include "client/learnctl/show.h"
#include "client/learnctl/verdict.h"

#include <math.h>

struct measure {
    const char *key, *title;
    bool percent;
};

struct baseline {
    const char *key, *title, *habit;
};

struct yardsticks {
    struct measure measures[2]; /* the verdict goes by the first */
    struct baseline baselines[2];
};

#define LAST_VALUE "last_value", "last value", "repeating the last value"

static const struct yardsticks for_regress = {
    {{"rmse", "RMSE", false}, {"mae", "MAE", false}},
    {{"mean", "mean", "always saying the mean"}, {LAST_VALUE}},
};

static const struct yardsticks for_classify = {
    {{"error_rate", "error rate", true}, {"log_loss", "log loss", false}},
    {{"majority", "majority", "always saying the commonest class"}, {LAST_VALUE}},
};

static void print_cells(const struct yardsticks *sticks, const msgpack_object *score)
{
    for (size_t i = 0; i < COUNT_OF(sticks->measures); i++) {
        double value = reply_number(score, sticks->measures[i].key);
        printf(" %11s", SCORE(value, sticks->measures[i].percent));
    }
}

static void print_row(const struct yardsticks *sticks, const char *title,
                      const msgpack_object *recent, const msgpack_object *overall)
{
    printf("  %-10s", title);
    print_cells(sticks, recent);
    print_cells(sticks, overall);
    putchar('\n');
}

static void print_table(const struct yardsticks *sticks, const msgpack_object *status)
{
    const char *first = sticks->measures[0].title, *second = sticks->measures[1].title;
    printf("\n  %10s %11s %11s %11s %11s\n", "", "recent", "recent", "overall", "overall");
    printf("  %10s %11s %11s %11s %11s\n", "", first, second, first, second);
    print_row(sticks, "model", value_find(status, "recent"), value_find(status, "score"));
    for (size_t i = 0; i < COUNT_OF(sticks->baselines); i++) {
        const char *key = sticks->baselines[i].key;
        print_row(sticks, sticks->baselines[i].title,
                  value_find(value_find(status, "recent_baselines"), key),
                  value_find(value_find(status, "baselines"), key));
    }
}

static void say_verdict(uint64_t seen, double own, double rival, const char *habit)
{
    const char *flawless = rival == 0 ? ", which makes no error: the labels have not varied" : "";
    switch (verdict_of(seen, own, rival)) {
    case VERDICT_BETTER:
        printf("Recently the model beats both baselines: %.0f%% less error than %s.\n",
               floor(100 * (1 - own / rival)), habit);
        break;
    case VERDICT_LEVEL:
        printf("Recently the model does about as well as %s%s.\n", habit, flawless);
        break;
    case VERDICT_WORSE:
        printf("Recently the model does worse than %s%s.\n", habit, flawless);
        break;
    default:
        printf("There are too few samples yet to judge the model; that takes %d.\n",
               VERDICT_FEWEST_SAMPLES);
    }
}

static void print_verdict(const struct yardsticks *sticks, const msgpack_object *status)
{
    const char *measure = sticks->measures[0].key;
    const msgpack_object *baselines = value_find(status, "recent_baselines");
    double own = reply_number(value_find(status, "recent"), measure), rivals[2];
    for (size_t i = 0; i < COUNT_OF(rivals); i++)
        rivals[i] = reply_number(value_find(baselines, sticks->baselines[i].key), measure);
    size_t better = rivals[1] < rivals[0];
    say_verdict(reply_count(status, "seen"), own, rivals[better], sticks->baselines[better].habit);
}

void score_print(const msgpack_object *status)
{
    const struct yardsticks *sticks = value_find(status, "classes") ? &for_classify : &for_regress;
    uint64_t overflow = reply_count(status, "overflow");
    if (isnan(reply_number(value_find(status, "score"), sticks->measures[0].key))) {
        print_verdict(sticks, status);
        return;
    }
    print_table(sticks, status);
    putchar('\n');
    print_verdict(sticks, status);
    puts("Each sample was predicted before it was learnt; \"overall\" includes the cold start.");
    if (overflow > 0)
        printf("Past the limit on features or categories, it left out %s value%s. Is a column an "
               "id or a date?\n",
               COUNT(overflow), PLURAL(overflow));
}
