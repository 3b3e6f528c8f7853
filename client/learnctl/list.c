/* learnctl list: prints each page of models as it comes. */
#include "client/learnctl/commands.h"
#include "client/learnctl/json.h"
#include "client/learnctl/listing.h"
#include "client/learnctl/times.h"

#include <inttypes.h>
#include <sys/param.h>

/* A longer name pushes its own line out, and no other. */
enum { WIDEST_NAME = 48 };

#define FIGURES "%11s %10s %10s  %-8s  %s\n"

static void print_model(const msgpack_object *model, int name_width)
{
    struct summary summary = summary_read(model);
    msgpack_object name = reply_value(model, "name"), task = reply_value(model, "task"),
                   rule = reply_value(model, "rule");
    show_padded(&name, name_width);
    fputs("  ", stdout);
    if (summary.verdict == VERDICT_DAMAGED) {
        puts("damaged: restore a snapshot, import it, or drop it");
        return;
    }
    show_padded(&task, 9);
    show_padded(&rule, 9);
    printf(FIGURES, COUNT(summary.seen), SCORE(summary.recent, summary.classifies),
           SCORE(summary.baseline, summary.classifies), verdict_word(summary.verdict),
           DATE(summary.time));
}

static void print_page(const struct listing *listing, int *name_width)
{
    msgpack_object_array page = listing->page;
    for (uint32_t i = 0; i < page.size; i++) {
        int width = show_text(NULL, reply_text(&page.ptr[i], "name"));
        *name_width = wider(*name_width, MIN(width, WIDEST_NAME));
    }
    if (page.size > 0 && listing->listed == page.size)
        printf("%-*s  %-9s%-9s" FIGURES, *name_width, "model", "task", "rule", "seen", "error",
               "baseline", "verdict", "last change");
    for (uint32_t i = 0; i < page.size; i++)
        print_model(&page.ptr[i], *name_width);
}

static void print_ending(const struct listing *listing)
{
    if (listing->listed == 0)
        puts(listing_excuse(listing->session->given));
    else if (listing->more && listing->total > listing->listed)
        printf("and %s more\n", COUNT(listing->total - listing->listed));
}

static void print_json_page(const struct listing *listing)
{
    msgpack_object_array page = listing->page;
    bool first = listing->listed == page.size;
    fputs(first ? "{\"models\": [" : "", stdout);
    for (uint32_t i = 0; i < page.size; i++) {
        fputs(first && i == 0 ? "" : ", ", stdout);
        json_write(json_from_reply(&page.ptr[i]));
    }
}

static void print_json_ending(const struct listing *listing)
{
    printf("], \"more\": %s, \"total\": %" PRIu64 "}\n", listing->more ? "true" : "false",
           listing->total);
}

/* A list that fails midway still gets its ending, which says that there is more. */
bool command_list(struct session *session)
{
    const struct invocation *given = session->given;
    struct listing listing = {session, given->worst, given->limit, .more = false};
    int name_width = (int)strlen("model");
    bool good = listing_turn(&listing);
    if (!good)
        return false;
    do {
        if (given->json)
            print_json_page(&listing);
        else
            print_page(&listing, &name_width);
    } while (listing_goes_on(&listing) &&
             (good = show_flush(&session->error) && listing_turn(&listing)));
    (given->json ? print_json_ending : print_ending)(&listing);
    return good;
}
