#include "client/learnctl/rarity.h"

#include "client/learnctl/show.h"
#include "daemon/learn/watch/ranking.h"

static struct merit recent_merit(const msgpack_object *status)
{
    const msgpack_object *recent = value_find(status, "recent");
    return (struct merit){
        .rows = (double)reply_count(recent, "ranked"),
        .flagged = (double)reply_count(recent, "flagged"),
        .auc = reply_number(recent, "auc"),
        .observed_rate = reply_number(recent, "observed_rate"),
    };
}

bool rarity_is_ranked_well(const msgpack_object *status)
{
    struct merit merit = recent_merit(status);
    return merit_is_lopsided(&merit) && merit_is_useful(&merit);
}

static void print_figures(const msgpack_object *status)
{
    static const struct {
        const char *key, *title;
        bool percent;
    } figures[] = {
        {"auc", "AUC", false},
        {"average_precision", "average precision", false},
        {"predicted_rate", "predicted rate", true},
        {"observed_rate", "observed rate", true},
        {"precision", "precision", true},
        {"recall", "recall", true},
    };
    const msgpack_object *recent = value_find(status, "recent"), *all = value_find(status, "score");
    printf("  %-17s %11s %11s\n", "", "recent", "overall");
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        printf("  %-17s %11s %11s\n", figures[i].title,
               SCORE(reply_number(recent, figures[i].key), figures[i].percent),
               SCORE(reply_number(all, figures[i].key), figures[i].percent));
    for (const char *const *key = (const char *[]){"flagged", "ranked", NULL}; *key; key++)
        printf("  rows %-12s %11s %11s\n", *key, COUNT(reply_count(recent, *key)),
               COUNT(reply_count(all, *key)));
}

void rarity_print(const msgpack_object *status)
{
    const msgpack_object *positive = value_find(status, "positive_class");
    struct merit merit = recent_merit(status);
    if (!positive || merit.rows == 0)
        return;
    fputs("\nWith ", stdout);
    show_value(stdout, positive);
    puts(" as the positive class:");
    print_figures(status);
    if (merit_is_shy(&merit))
        printf("It %s answers with the rare class: %s of the last %s rows.\n",
               merit_rare_answers(&merit) > 0 ? "hardly ever" : "never",
               COUNT((uint64_t)merit_rare_answers(&merit)), COUNT((uint64_t)merit.rows));
}
