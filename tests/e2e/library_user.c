/* Uses liblearnd as a program would: library_user SCENARIO ADDRESS TIMEOUT_MS.
 * $TOKEN and $CA, if they are set, are its token and its CA file. */
#include <learnd.h>
#include <math.h>
#include <msgpack.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct learnd_error error;
static struct learnd_options options;

static void check(bool holds, const char *condition, int line)
{
    if (holds)
        return;
    fprintf(stderr, "line %d: %s (latest error: %s)\n", line, condition, error.message);
    exit(1);
}

#define CHECK(condition) check(condition, #condition, __LINE__)
#define CHECK_FAILS(call, word) CHECK(!(call) && strcmp(error.code, word) == 0)

static void pack_string(msgpack_packer *packer, const char *string)
{
    msgpack_pack_str(packer, strlen(string));
    msgpack_pack_str_body(packer, string, strlen(string));
}

static void check_class(struct learnd_link *link, const char *colour, struct learnd_value label)
{
    struct learnd_field row[] = {{"colour", learnd_text(colour)}, {"size", learnd_missing()}};
    struct learnd_prediction answer;
    for (int i = 0; i < 50; i++)
        CHECK(learnd_learn(link, "m", row, 2, label, &error));
    CHECK(learnd_predict(link, "m", row, 2, &answer, &error));
    CHECK(answer.y.type == label.type && answer.probability > 0.5 && isnan(answer.low));
    CHECK(label.type != LEARND_TEXT || strcmp(answer.y.text, label.text) == 0);
    CHECK(label.type != LEARND_INTEGER || answer.y.integer == label.integer);
    CHECK(label.type != LEARND_BOOLEAN || answer.y.boolean == label.boolean);
}

static void classes(struct learnd_link *link)
{
    struct learnd_prediction answer;
    struct learnd_status status;
    CHECK(learnd_create(link, "m", "classify", NULL, 0, &error));
    CHECK(learnd_predict(link, "m", NULL, 0, &answer, &error) && answer.y.type == LEARND_MISSING);
    check_class(link, "red", learnd_text("ripe"));
    check_class(link, "green", learnd_integer(-7));
    check_class(link, "blue", learnd_boolean(true));
    CHECK_FAILS(learnd_learn(link, "m", NULL, 0, learnd_number(0.5), &error), "bad_label");
    CHECK(learnd_status(link, "m", &status, &error) && status.seen == 150);
    CHECK(fabs(status.overall.last_value - 3.0 / 150) < 1e-12 && status.overall.usual > 0.6);
    CHECK(learnd_drop(link, "m", &error));
    CHECK_FAILS(learnd_status(link, "m", &status, &error), "no_such_model");
}

/* Large enough that the socket cannot take it in one write. */
static void packed(struct learnd_link *link)
{
    enum { ROWS = 600000, BAD_ROW = 17 };
    static float values[ROWS][2], labels[ROWS];
    for (int i = 0; i < ROWS; i++) {
        values[i][0] = (float)(i % 7);
        values[i][1] = (float)(i % 11);
        labels[i] = 2 * values[i][0] - 3 * values[i][1] + 5;
    }
    values[BAD_ROW][1] = INFINITY;
    struct learnd_field linear = {"rule", learnd_text("kaczmarz")};
    struct learnd_packed samples = {ROWS, 2, values[0], labels, (const char *[]){"a", "b"}};
    struct learnd_outcome outcome;
    CHECK(learnd_create(link, "named", "regress", &linear, 1, &error));
    CHECK(learnd_learn_packed(link, "named", &samples, &outcome, &error));
    CHECK(outcome.learned == ROWS - 1 && outcome.seen == ROWS - 1 && outcome.refused == 1);
    CHECK(outcome.first_refused == BAD_ROW && strcmp(outcome.cause.code, "bad_feature") == 0);
    samples.names = NULL;
    CHECK(learnd_create(link, "numbered", "regress", &linear, 1, &error));
    CHECK(learnd_learn_packed(link, "numbered", &samples, &outcome, &error));
    samples.columns = 1000;
    CHECK_FAILS(learnd_learn_packed(link, "named", &samples, &outcome, &error), "limit_exceeded");
    CHECK(learnd_ping(link, &error));
}

static void pack_prediction_request(struct learnd_link *link)
{
    static const float rows[2048];
    msgpack_packer *packer = learnd_begin(link, "predict");
    msgpack_pack_map(packer, 3);
    pack_string(packer, "model");
    pack_string(packer, "m");
    pack_string(packer, "columns");
    msgpack_pack_int(packer, 1);
    pack_string(packer, "rows");
    msgpack_pack_bin(packer, sizeof rows);
    msgpack_pack_bin_body(packer, rows, sizeof rows);
}

/* Megabytes each way, far past what the daemon and the socket hold for a client that only writes.
 */
static void pipeline(struct learnd_link *link)
{
    enum { REQUESTS = 400 };
    bool answered[REQUESTS] = {0};
    uint32_t first, id;
    struct learnd_reply reply;
    struct learnd_field linear = {"rule", learnd_text("kaczmarz")};
    CHECK(learnd_create(link, "m", "regress", &linear, 1, &error));
    for (int i = 0; i < REQUESTS; i++) {
        pack_prediction_request(link);
        CHECK(learnd_send(link, i == 0 ? &first : &id, &error));
    }
    CHECK_FAILS(learnd_ping(link, &error), "bad_request");
    for (int i = 0; i < REQUESTS; i++) {
        CHECK(learnd_receive(link, &reply, &error) && reply.result);
        CHECK(reply.id - first < REQUESTS && !answered[reply.id - first]);
        answered[reply.id - first] = true;
    }
    CHECK_FAILS(learnd_receive(link, &reply, &error), "bad_request");
}

static void late(struct learnd_link *link)
{
    struct learnd_field row = {"a", learnd_number(1)};
    struct learnd_prediction prediction;
    CHECK(learnd_create(link, "m", "regress", NULL, 0, &error));
    CHECK(learnd_predict_for(link, "m", "order 1", &row, 1, &prediction, &error));
    CHECK_FAILS(learnd_label(link, "m", "order 1", learnd_text("many"), &error), "bad_label");
    CHECK(learnd_label(link, "m", "order 1", learnd_number(7), &error));
    CHECK_FAILS(learnd_label(link, "m", "order 1", learnd_number(7), &error), "unknown_id");
    CHECK(learnd_predict(link, "m", &row, 1, &prediction, &error) && prediction.y.number == 7);
}

static void misuse(struct learnd_link *link)
{
    CHECK_FAILS(learnd_call(link, &error), "bad_request");
    msgpack_pack_map(learnd_begin(link, "ping"), 1);
    CHECK_FAILS(learnd_call(link, &error), "bad_request");
    msgpack_pack_map(learnd_begin(link, "dance"), 0);
    CHECK_FAILS(learnd_call(link, &error), "unknown_method");
    CHECK(learnd_ping(link, &error));
    CHECK_FAILS(learnd_connect("7733", 0, &error), "bad_address");
}

static bool learn_one(struct learnd_link *link, const char *model, int number)
{
    struct learnd_field row = {"a", learnd_number(number)};
    return learnd_learn(link, model, &row, 1, learnd_number(number % 7), &error);
}

static uint64_t seen(struct learnd_link *link, const char *model)
{
    struct learnd_status status;
    CHECK(learnd_status(link, model, &status, &error));
    return status.seen;
}

/* Every call that is safe to repeat, with two models taking turns. */
static void steady(struct learnd_link *link)
{
    struct learnd_packed samples = {3, 1, (float[]){1, 2, 4}, (float[]){3, 5, 9}, NULL};
    struct learnd_outcome outcome;
    struct learnd_prediction prediction;
    CHECK(learnd_create(link, "m", "regress", NULL, 0, &error));
    CHECK(learnd_create(link, "n", "regress", NULL, 0, &error));
    for (int i = 0; i < 10; i++) {
        CHECK(learn_one(link, "m", i));
        CHECK(learnd_learn_packed(link, "n", &samples, &outcome, &error) && outcome.learned == 3);
    }
    CHECK(learnd_predict(link, "m", NULL, 0, &prediction, &error) && learnd_ping(link, &error));
    CHECK(seen(link, "n") == 3 * seen(link, "m"));
}

static void remade(struct learnd_link *link)
{
    for (int life = 0; life < 2; life++) {
        CHECK_FAILS(learn_one(link, "m", 0), "no_such_model");
        CHECK(learnd_create(link, "m", "regress", NULL, 0, &error));
        CHECK(learn_one(link, "m", 1) && learn_one(link, "m", 2) && seen(link, "m") == 2);
        CHECK(learnd_drop(link, "m", &error));
    }
}

/* A gateway: a model for each device, over one link. */
static void fleet(struct learnd_link *link)
{
    struct learnd_field origin = {"start_from", learnd_text("pump/0")};
    CHECK_FAILS(learnd_create(link, "pump/0", NULL, NULL, 0, &error), "bad_option");
    CHECK(learnd_create(link, "pump/*", "regress", NULL, 0, &error));
    CHECK(learnd_create(link, "pump/0", NULL, NULL, 0, &error) && seen(link, "pump/0") == 0);
    for (int i = 0; i < 120; i++) {
        char model[32];
        snprintf(model, sizeof model, "pump/%d", i % 40);
        CHECK(learn_one(link, model, i) && seen(link, model) == 1 + (uint64_t)i / 40);
    }
    CHECK(learnd_create(link, "copy", NULL, &origin, 1, &error) && seen(link, "copy") == 0);
}

/* The first row is learnt, though its call fails. The second must not pass for its duplicate. */
static void doubt(struct learnd_link *link)
{
    CHECK(learnd_create(link, "m", "regress", NULL, 0, &error));
    CHECK(!learn_one(link, "m", 1));
    puts(error.code);
    CHECK(learn_one(link, "m", 2) && seen(link, "m") == 2);
}

/* The replies to `label` and `drop` get lost. */
static void unsafe(struct learnd_link *link)
{
    struct learnd_prediction prediction;
    struct learnd_status status;
    CHECK(learnd_create(link, "m", "regress", NULL, 0, &error));
    CHECK(learnd_predict_for(link, "m", "1", NULL, 0, &prediction, &error));
    CHECK_FAILS(learnd_label(link, "m", "1", learnd_number(7), &error), "connection_failed");
    CHECK(seen(link, "m") == 1);
    CHECK_FAILS(learnd_drop(link, "m", &error), "connection_failed");
    CHECK_FAILS(learnd_status(link, "m", &status, &error), "no_such_model");
    msgpack_pack_map(learnd_begin(link, "dance"), 0);
    CHECK_FAILS(learnd_call(link, &error), "connection_failed");
}

/* The daemon restarts while this waits for the end of its input. */
static void idle(struct learnd_link *link)
{
    CHECK(learnd_create(link, "m", "regress", NULL, 0, &error));
    puts("created");
    fflush(stdout);
    CHECK(getchar() == EOF);
    CHECK(learnd_drop(link, "m", &error));
}

/* Learns a row for each model that the input names, and says how that went. */
static void obey(struct learnd_link *link)
{
    char model[64];
    while (scanf("%63s", model) == 1) {
        puts(learn_one(link, model, 1) ? "learnt" : error.code);
        fflush(stdout);
    }
}

static struct learnd_subscription *subscribe(struct learnd_interest interest)
{
    struct learnd_subscription *subscription = learnd_subscribe(&options, &interest, &error);
    CHECK(subscription);
    return subscription;
}

static struct learnd_event next_event(struct learnd_subscription *subscription, int wait_ms)
{
    struct learnd_event event;
    CHECK(learnd_next_event(subscription, wait_ms, &event, &error));
    return event;
}

static void events(struct learnd_link *link)
{
    struct learnd_prediction answer;
    struct learnd_subscription *heard =
        subscribe((struct learnd_interest){"m*", LEARND_PREDICTION, 0});
    CHECK_FAILS(learnd_subscribe(&options, &(struct learnd_interest){0}, &error), "bad_request");
    CHECK(learnd_create(link, "m1", "classify", NULL, 0, &error));
    CHECK(next_event(heard, 0).kind == LEARND_NO_EVENT &&
          next_event(heard, 20).kind == LEARND_NO_EVENT);
    CHECK(learnd_learn(link, "m1", NULL, 0, learnd_text("ripe"), &error));
    CHECK(learnd_predict_for(link, "m1", "crate 9", NULL, 0, &answer, &error));
    struct learnd_event event = next_event(heard, -1);
    CHECK(event.kind == LEARND_PREDICTION && strcmp(event.model, "m1") == 0 && event.time_ms > 0);
    CHECK(event.prediction.y.type == LEARND_MISSING && strcmp(event.label.text, "ripe") == 0);
    event = next_event(heard, -1);
    CHECK(strcmp(event.prediction.y.text, "ripe") == 0 && event.seen == 1 && event.fields);
    CHECK(event.prediction.probability == answer.probability);
    CHECK(strcmp(event.id.text, "crate 9") == 0);
    CHECK(event.label.type == LEARND_MISSING && isnan(event.surprise));
    learnd_unsubscribe(heard);
}

/* The label jumps halfway. */
static uint64_t learn_flood(struct learnd_link *link)
{
    enum { ROWS = 100000 };
    static float values[ROWS], labels[ROWS];
    for (int i = 0; i < ROWS; i++) {
        values[i] = (float)(i % 7);
        labels[i] = values[i] + (float)(i % 5) / 10 + (i < ROWS / 2 ? 0.0F : 4.0F);
    }
    struct learnd_field linear = {"kernel", learnd_text("linear")};
    struct learnd_packed samples = {ROWS, 1, values, labels, NULL};
    struct learnd_outcome outcome;
    CHECK(learnd_create(link, "m", "regress", &linear, 1, &error));
    CHECK(learnd_learn_packed(link, "m", &samples, &outcome, &error));
    return outcome.learned;
}

/* Nobody reads the events until the call is over. */
static void backlog(struct learnd_link *link)
{
    struct learnd_subscription *all =
        subscribe((struct learnd_interest){"m", LEARND_PREDICTION, 0});
    struct learnd_subscription *drifts = subscribe((struct learnd_interest){"m", LEARND_DRIFT, 0});
    uint64_t rows = learn_flood(link), heard = 0, missed = 0;
    while (heard + missed < rows) {
        struct learnd_event event = next_event(all, -1);
        heard += event.kind == LEARND_PREDICTION;
        missed += event.missed;
    }
    CHECK(heard + missed == rows && missed > 0);
    struct learnd_event drift = next_event(drifts, -1);
    CHECK(drift.kind == LEARND_DRIFT && drift.seen > rows / 2 &&
          drift.error_after > drift.error_before);
    learnd_unsubscribe(all);
    learnd_unsubscribe(drifts);
}

/* Events that come on a link do not pass for replies. */
static void stray(struct learnd_link *link)
{
    msgpack_packer *packer = learnd_begin(link, "subscribe");
    msgpack_pack_map(packer, 1);
    pack_string(packer, "model");
    pack_string(packer, "m");
    CHECK(learnd_call(link, &error));
    uint64_t rows = learn_flood(link);
    CHECK(seen(link, "m") == rows);
}

/* Says what it hears, up to the first prediction or failure. */
static void outage(struct learnd_link *link)
{
    (void)link;
    struct learnd_subscription *heard = subscribe((struct learnd_interest){.model = "m"});
    struct learnd_event event = {0};
    setvbuf(stdout, NULL, _IONBF, 0);
    puts("subscribed");
    while (event.kind != LEARND_PREDICTION && learnd_next_event(heard, 50, &event, &error))
        if (event.kind != LEARND_NO_EVENT)
            printf("%d %s\n", event.kind, event.cause);
    if (event.kind != LEARND_PREDICTION)
        puts(error.code);
    learnd_unsubscribe(heard);
}

/* These two meet a peer that misbehaves, and print what the library makes of it. */
static void ping(struct learnd_link *link)
{
    CHECK_FAILS(learnd_ping(link, &error), "connection_failed");
    puts(error.message);
}

static void flood(struct learnd_link *link)
{
    uint32_t id;
    int sent = 0;
    struct learnd_reply reply;
    do
        pack_prediction_request(link);
    while (learnd_send(link, &id, &error) && ++sent < 2000);
    CHECK_FAILS(learnd_receive(link, &reply, &error), "connection_failed");
    puts(error.message);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(struct learnd_link *link);
    } scenarios[] = {{"classes", classes}, {"packed", packed}, {"pipeline", pipeline},
                     {"late", late},       {"misuse", misuse}, {"ping", ping},
                     {"flood", flood},     {"steady", steady}, {"remade", remade},
                     {"doubt", doubt},     {"unsafe", unsafe}, {"idle", idle},
                     {"obey", obey},       {"fleet", fleet},   {"events", events},
                     {"backlog", backlog}, {"stray", stray},   {"outage", outage}};
    CHECK(argc == 4);
    options = (struct learnd_options){.address = argv[2],
                                      .timeout_ms = (int)strtol(argv[3], NULL, 10),
                                      .token = getenv("TOKEN"),
                                      .tls_ca = getenv("CA")};
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name) != 0)
            continue;
        struct learnd_link *link = learnd_connect_with(&options, &error);
        CHECK(link);
        scenarios[i].run(link);
        learnd_close(link);
        return 0;
    }
    return 2;
}
