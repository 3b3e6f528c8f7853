#include "client/learnctl/findings.h"

#include "client/learnctl/sequel.h"
#include "client/learnctl/show.h"

#include <math.h>

enum { FEATURES_NAMED = 3 };

/* An error this far below the better baseline's, with one feature doing most of the work. */
#define GIVEAWAY_ERROR 0.1
#define GIVEAWAY_SHARE 0.5

/* Both recently and overall, so that a lucky stretch does not decide. */
static bool beats(const struct scorecard *one, const struct scorecard *other)
{
    return verdict_of(one->seen, one->own.recent[0], other->own.recent[0]) == VERDICT_BETTER &&
           verdict_of(one->seen, one->own.overall[0], other->own.overall[0]) == VERDICT_BETTER;
}

/* The logarithm aims at the typical label rather than the mean, which is what the MAE rewards. */
static bool has_less_mae(const struct scorecard *one, const struct scorecard *other)
{
    return one->own.recent[1] < other->own.recent[1] && one->own.overall[1] < other->own.overall[1];
}

static struct text feature_in(const json_t *influence)
{
    const char *name = json_string_value(json_object_get(influence, "feature"));
    return text_of(name ? name : "?");
}

static double share_in(const json_t *influence)
{
    return json_number_value(json_object_get(influence, "share"));
}

/* By the MAE or the error rate: in a short file, the RMSE is mostly the cold start. */
static bool is_given_away(const struct scorecard *card, const json_t *influences)
{
    size_t measure = card->classifies ? 0 : 1;
    return scorecard_verdict(card) == VERDICT_BETTER &&
           card->own.recent[measure] <
               GIVEAWAY_ERROR * card->baselines[scorecard_rival(card)].recent[measure] &&
           share_in(json_array_get(influences, 0)) > GIVEAWAY_SHARE;
}

struct findings findings_draw(struct trial *trial)
{
    struct findings found = {.sorted = trial_labels_are_sorted(trial)};
    struct scorecard *cards = found.cards;
    for (; found.count < ENTRANT_LOG; found.count++)
        cards[found.count] = trial_scorecard(trial, found.count);
    if (scorecard_suggestion(&cards[ENTRANT_DEFAULT], "transform"))
        cards[found.count++] = trial_scorecard(trial, ENTRANT_LOG);
    for (size_t i = 0; i < ENTRANT_HISTORY; i++)
        found.best = beats(&cards[i], &cards[found.best]) ? i : found.best;
    bool history_pays = !found.sorted && beats(&cards[ENTRANT_HISTORY], &cards[found.best]) &&
                        beats(&cards[ENTRANT_HISTORY], &cards[ENTRANT_DEFAULT]);
    found.advised = history_pays ? ENTRANT_HISTORY : found.best;
    if (found.count > ENTRANT_LOG && has_less_mae(&cards[ENTRANT_LOG], &cards[found.advised]))
        found.advised = ENTRANT_LOG;
    found.influences = trial_influences(trial, found.best, FEATURES_NAMED);
    found.giveaway = is_given_away(&cards[found.best], found.influences);
    return found;
}

void findings_free(struct findings *findings)
{
    json_decref(findings->influences);
}

static const char *subject_of(const struct findings *findings, size_t entrant)
{
    return entrant == ENTRANT_DEFAULT ? "the default" : findings->cards[entrant].title;
}

static void print_influences(const struct findings *findings)
{
    size_t count = json_array_size(findings->influences);
    if (count == 0 || scorecard_verdict(&findings->cards[findings->best]) != VERDICT_BETTER)
        return;
    printf("What %s relies on most: ", subject_of(findings, findings->best));
    for (size_t i = 0; i < count; i++) {
        const json_t *influence = json_array_get(findings->influences, i);
        show_text(stdout, feature_in(influence));
        printf(" (%.0f%%)%s", 100 * share_in(influence), i + 1 < count ? ", " : ".\n");
    }
}

static void explain_defeat(const struct scorecard *card)
{
    double usual = card->baselines[BASELINE_USUAL].recent[0];
    if (verdict_of(card->seen, card->own.recent[0], usual) == VERDICT_BETTER)
        puts("\nThe label changes so slowly that its last value is hard to beat. The model does "
             "beat\n"
             "the other baseline, so it is of use where you do not know the last value.");
    else
        puts(
            "\nThese columns say little about the label. More rows may help, or other columns; so\n"
            "may --missing, if a value such as -200 marks gaps.");
}

static void print_cautions(const struct findings *findings)
{
    const struct scorecard *advised = &findings->cards[findings->advised];
    enum verdict verdict = scorecard_verdict(advised);
    if (findings->giveaway)
        printf("\nThat is nearly perfect. Does %s give the answer away? If it is not known yet\n"
               "when you need a prediction, leave it out with --ignore.\n",
               QUOTE(feature_in(json_array_get(findings->influences, 0))));
    if (findings->sorted)
        puts(
            "\nThe rows are sorted by their label, which flatters every score. Unless they really\n"
            "arrive in that order, shuffle them and try again.");
    else if (findings->advised == ENTRANT_HISTORY)
        puts(
            "\nWith history a model also sees the latest labels. Use it only if your rows come in\n"
            "time order, and each label is known before the next prediction is needed.");
    if (!findings->sorted && !scorecard_wins_by_mae(advised) &&
        (verdict == VERDICT_LEVEL || verdict == VERDICT_WORSE))
        explain_defeat(advised);
}

static void print_sequel(const struct findings *findings, const struct invocation *given,
                         bool sparse)
{
    const struct scorecard *advised = &findings->cards[findings->advised];
    const msgpack_object *suggested = scorecard_suggestion(advised, "cutoff");
    const char *title = findings->advised == ENTRANT_DEFAULT ? "" : advised->title;
    char options[64];
    double cutoff;
    if (suggested && value_number(suggested, &cutoff))
        snprintf(options, sizeof options, "%s%scutoff=%.9g", title, *title ? " " : "", cutoff);
    else
        snprintf(options, sizeof options, "%s", title);
    sequel_print(given, advised->classifies, sparse, *options ? options : NULL);
}

void findings_print(const struct findings *findings, const struct invocation *given, bool sparse)
{
    const struct scorecard *advised = &findings->cards[findings->advised];
    scorecards_print(findings->cards, findings->count);
    scorecard_print_verdict(advised, subject_of(findings, findings->advised));
    print_influences(findings);
    print_cautions(findings);
    puts("\nTo keep such a model, start learnd and run:");
    print_sequel(findings, given, sparse);
}

json_t *findings_json(const struct findings *findings)
{
    const struct scorecard *advised = &findings->cards[findings->advised];
    json_t *rules = json_object();
    for (size_t i = 0; i < findings->count; i++)
        json_object_set_new(rules, findings->cards[i].title,
                            json_from_reply(findings->cards[i].status));
    return needed(json_pack("{ss so ss ss sO sb sb}", "task",
                            advised->classifies ? "classify" : "regress", "rules", rules, "best",
                            advised->title, "verdict", verdict_word(scorecard_verdict(advised)),
                            "relies_on", findings->influences, "giveaway", findings->giveaway,
                            "sorted", findings->sorted));
}
