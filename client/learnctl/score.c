#include "client/learnctl/score.h"

#include "client/learnctl/rarity.h"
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

static enum verdict verdict_by(const struct scorecard *card, size_t measure)
{
    double rival = card->baselines[scorecard_rival(card)].recent[measure];
    return verdict_of(card->seen, card->own.recent[measure], rival);
}

/* Always saying the commonest class is hard to beat on the error rate, and of no use. */
static bool wins_by_ranking(const struct scorecard *card)
{
    return verdict_by(card, 0) != VERDICT_BETTER && scorecard_rival(card) == BASELINE_USUAL &&
           rarity_is_ranked_well(card->status);
}

enum verdict scorecard_verdict(const struct scorecard *card)
{
    return wins_by_ranking(card) ? VERDICT_BETTER : verdict_by(card, 0);
}

bool scorecard_wins_by_mae(const struct scorecard *card)
{
    double rival = card->baselines[scorecard_rival(card)].recent[1];
    return !card->classifies && verdict_by(card, 0) == VERDICT_LEVEL &&
           card->own.recent[1] < 0.9 * rival;
}

const msgpack_object *scorecard_suggestion(const struct scorecard *card, const char *option)
{
    msgpack_object_array all = reply_array(card->status, "suggestions");
    for (uint32_t i = 0; i < all.size; i++)
        if (text_equal(reply_text(&all.ptr[i], "option"), text_of(option)))
            return value_find(&all.ptr[i], "value");
    return NULL;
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
    switch (verdict_by(card, 0)) {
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

static void print_suggestions(const msgpack_object *status)
{
    msgpack_object_array all = reply_array(status, "suggestions");
    for (uint32_t i = 0; i < all.size; i++) {
        msgpack_object value = reply_value(&all.ptr[i], "value");
        fputs("Try ", stdout);
        show_text(stdout, reply_text(&all.ptr[i], "option"));
        putchar('=');
        show_value(stdout, &value);
        fputs(": ", stdout);
        show_text(stdout, reply_text(&all.ptr[i], "reason"));
        puts(".");
    }
}

void scorecard_print_verdict(const struct scorecard *card, const char *subject)
{
    if (wins_by_ranking(card))
        printf("One class is rare, so the error rate says little. Recently %s ranks the rows "
               "usefully.\n",
               subject);
    else
        say_verdict(card, subject);
    if (scorecard_wins_by_mae(card))
        puts("That is by the RMSE, which a few large errors decide. By the MAE it is well ahead.");
    if (!is_marked(card))
        return;
    puts("Each sample was predicted before it was learnt; \"overall\" includes the cold start.");
    if (card->overflow > 0)
        printf("Past the limit on features or categories, it left out %s value%s. Is a column an "
               "id or a date?\n",
               COUNT(card->overflow), PLURAL(card->overflow));
    rarity_print(card->status);
    print_suggestions(card->status);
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

struct scorecard scorecard_read(const char *title, const msgpack_object *status)
{
    struct scorecard card = {.title = title,
                             .status = status,
                             .classifies = value_find(value_find(status, "score"), "error_rate"),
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
    struct scorecard card = scorecard_read("model", status);
    if (is_marked(&card))
        scorecards_print(&card, 1);
    scorecard_print_verdict(&card, "the model");
}
