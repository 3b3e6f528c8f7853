#include "client/learnctl/score.h"

#include "client/learnctl/show.h"

#include <math.h>

struct measure {
    const char *key, *title;
    bool percent;
};

struct baseline {
    const char *key, *title, *habit;
};

struct yardsticks {
    struct measure measures[MEASURES];
    struct baseline baselines[BASELINES];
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

static const struct yardsticks *yardsticks_of(const struct scorecard *card)
{
    return card->classifies ? &for_classify : &for_regress;
}

size_t scorecard_rival(const struct scorecard *card)
{
    const struct marks *each = card->baselines;
    return each[BASELINE_LAST].recent[0] < each[BASELINE_USUAL].recent[0] ? BASELINE_LAST
                                                                          : BASELINE_USUAL;
}

enum verdict scorecard_verdict(const struct scorecard *card)
{
    double rival = card->baselines[scorecard_rival(card)].recent[0];
    return verdict_of(card->seen, card->own.recent[0], rival);
}

static void print_cells(const struct yardsticks *sticks, const double errors[MEASURES])
{
    for (size_t i = 0; i < MEASURES; i++)
        printf(" %11s", SCORE(errors[i], sticks->measures[i].percent));
}

static void print_row(const struct yardsticks *sticks, int width, const char *title,
                      const struct marks *marks)
{
    printf("  %-*s", width, title);
    print_cells(sticks, marks->recent);
    print_cells(sticks, marks->overall);
    putchar('\n');
}

void scorecards_print(const struct scorecard *cards, size_t count)
{
    const struct yardsticks *sticks = yardsticks_of(cards);
    const char *first = sticks->measures[0].title, *second = sticks->measures[1].title;
    int width = (int)strlen(sticks->baselines[BASELINE_LAST].title);
    for (size_t i = 0; i < count; i++)
        width = wider(width, (int)strlen(cards[i].title));
    printf("\n  %*s %11s %11s %11s %11s\n", width, "", "recent", "recent", "overall", "overall");
    printf("  %*s %11s %11s %11s %11s\n", width, "", first, second, first, second);
    for (size_t i = 0; i < count; i++)
        print_row(sticks, width, cards[i].title, &cards[i].own);
    for (size_t i = 0; i < BASELINES; i++)
        print_row(sticks, width, sticks->baselines[i].title, &cards->baselines[i]);
    putchar('\n');
}

static void say_verdict(const struct scorecard *card, const char *subject)
{
    size_t rival = scorecard_rival(card);
    double theirs = card->baselines[rival].recent[0];
    const char *habit = yardsticks_of(card)->baselines[rival].habit;
    const char *flawless = theirs == 0 ? ", which makes no error: the labels have not varied" : "";
    switch (scorecard_verdict(card)) {
    case VERDICT_BETTER:
        printf("Recently %s beats both baselines: %.0f%% less error than %s.\n", subject,
               floor(100 * (1 - card->own.recent[0] / theirs)), habit);
        break;
    case VERDICT_LEVEL:
        printf("Recently %s does about as well as %s%s.\n", subject, habit, flawless);
        break;
    case VERDICT_WORSE:
        printf("Recently %s does worse than %s%s.\n", subject, habit, flawless);
        break;
    default:
        printf("There are too few samples yet to judge %s; that takes %d.\n", subject,
               VERDICT_FEWEST_SAMPLES);
    }
}

static bool is_marked(const struct scorecard *card)
{
    return !isnan(card->own.overall[0]);
}

void scorecard_print_verdict(const struct scorecard *card, const char *subject)
{
    say_verdict(card, subject);
    if (!is_marked(card))
        return;
    puts("Each sample was predicted before it was learnt; \"overall\" includes the cold start.");
    if (card->overflow > 0)
        printf("Past the limit on features or categories, it left out %s value%s. Is a column an "
               "id or a date?\n",
               COUNT(card->overflow), PLURAL(card->overflow));
}

static json_t *errors_json(const struct yardsticks *sticks, const double errors[MEASURES])
{
    return json_pack("{so? so?}", sticks->measures[0].key, json_real(errors[0]),
                     sticks->measures[1].key, json_real(errors[1]));
}

json_t *scorecard_json(const struct scorecard *card)
{
    const struct yardsticks *sticks = yardsticks_of(card);
    json_t *overall = json_object(), *recent = json_object();
    for (size_t i = 0; i < BASELINES; i++) {
        const char *key = sticks->baselines[i].key;
        json_object_set_new(overall, key, errors_json(sticks, card->baselines[i].overall));
        json_object_set_new(recent, key, errors_json(sticks, card->baselines[i].recent));
    }
    return needed(json_pack("{sI so so so so sI}", "seen", (json_int_t)card->seen, "score",
                            errors_json(sticks, card->own.overall), "baselines", overall, "recent",
                            errors_json(sticks, card->own.recent), "recent_baselines", recent,
                            "overflow", (json_int_t)card->overflow));
}

static struct marks read_marks(const struct yardsticks *sticks, const msgpack_object *recent,
                               const msgpack_object *overall)
{
    struct marks marks;
    for (size_t i = 0; i < MEASURES; i++) {
        marks.recent[i] = reply_number(recent, sticks->measures[i].key);
        marks.overall[i] = reply_number(overall, sticks->measures[i].key);
    }
    return marks;
}

static struct scorecard read_card(const msgpack_object *status)
{
    struct scorecard card = {.title = "model",
                             .classifies = value_find(status, "classes"),
                             .seen = reply_count(status, "seen"),
                             .overflow = reply_count(status, "overflow")};
    const struct yardsticks *sticks = yardsticks_of(&card);
    card.own = read_marks(sticks, value_find(status, "recent"), value_find(status, "score"));
    for (size_t i = 0; i < BASELINES; i++) {
        const char *key = sticks->baselines[i].key;
        card.baselines[i] =
            read_marks(sticks, value_find(value_find(status, "recent_baselines"), key),
                       value_find(value_find(status, "baselines"), key));
    }
    return card;
}

void score_print(const msgpack_object *status)
{
    struct scorecard card = read_card(status);
    if (is_marked(&card))
        scorecards_print(&card, 1);
    scorecard_print_verdict(&card, "the model");
}
