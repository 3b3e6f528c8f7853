/* liblearnd: a blocking client for learnd. docs/library.md has an example.
 *
 * A function that can fail returns false or NULL and fills in `error`; the link stays usable. When
 * its connection is lost it reconnects, and repeats the requests that are safe to repeat. What a
 * reply points to lasts until the next call on its link. A link serves one thread at a time. */
#ifndef LEARND_H
#define LEARND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct learnd_error {
    char code[32];     /* a stable word, such as "no_such_model" */
    char message[512]; /* a sentence that names the cause */
};

struct learnd_link;

/* Zero is each one's default. The strings are needed only until learnd_connect_with returns. */
struct learnd_options {
    const char *address; /* HOST:PORT or a Unix socket's path; by default 127.0.0.1:7733 */

    /* Any call fails once the daemon has neither taken nor sent a byte for this long, or has been
     * out of reach this long; by default a minute. */
    int timeout_ms;

    const char *token; /* given on each connection */
    bool
        allow_clear_token; /* even without TLS, to an address that is not this machine's loopback */

    /* TLS, always with the daemon's chain and host verified. Each of the PEM files implies it. */
    bool tls;
    const char *tls_ca;          /* the authorities to trust, in place of the system's */
    const char *tls_certificate; /* the client's own, for a daemon that asks for one */
    const char *tls_key;         /* by default it is in the certificate's file */
};

/* This first connection is tried only once. */
struct learnd_link *learnd_connect_with(const struct learnd_options *options,
                                        struct learnd_error *error);

/* The same, with only these two options. */
struct learnd_link *learnd_connect(const char *address, int timeout_ms, struct learnd_error *error);
void learnd_close(struct learnd_link *link);

/* `notice` is called once for each outage, as the link starts to reconnect. It must not use the
 * link. */
typedef void (*learnd_notice)(void *context, const char *cause);
void learnd_on_reconnect(struct learnd_link *link, learnd_notice notice, void *context);

/* Values: features, labels and options. */

enum learnd_type { LEARND_MISSING, LEARND_NUMBER, LEARND_INTEGER, LEARND_BOOLEAN, LEARND_TEXT };

struct learnd_value {
    enum learnd_type type;
    union {
        double number;
        int64_t integer;
        bool boolean;
        const char *text; /* UTF-8; as a feature, a category */
    };
};

struct learnd_field {
    const char *name;
    struct learnd_value value;
};

struct learnd_value learnd_missing(void);
struct learnd_value learnd_number(double number);
struct learnd_value learnd_integer(int64_t integer);
struct learnd_value learnd_boolean(bool boolean);
struct learnd_value learnd_text(const char *text);

/* One call, one reply. A change is on disk by the time its call returns. */

/* `task` is "regress" or "classify"; or NULL, with the option start_from, or with no options for a
 * name that a template covers. Creating the same model again changes nothing. */
bool learnd_create(struct learnd_link *link, const char *model, const char *task,
                   const struct learnd_field *options, size_t count, struct learnd_error *error);

/* Fails if the row is refused. Here and in learnd_learn_packed, a resent row is learnt once. */
bool learnd_learn(struct learnd_link *link, const char *model, const struct learnd_field *row,
                  size_t count, struct learnd_value label, struct learnd_error *error);

struct learnd_packed {
    size_t rows, columns;
    const float *values;      /* row after row, NaN where missing; sent from where they lie */
    const float *labels;      /* one for each row */
    const char *const *names; /* one for each column, or NULL for "0", "1", ... */
};

struct learnd_outcome {
    uint64_t learned, refused;
    uint64_t seen;             /* by the model, in all */
    uint64_t first_refused;    /* if any was: its row, */
    struct learnd_error cause; /* and why */
    uint64_t duplicates;       /* of `learned`: taken before a reply was lost, with any refusals */
};

/* A bad row is refused alone, and does not fail the call. */
bool learnd_learn_packed(struct learnd_link *link, const char *model,
                         const struct learnd_packed *samples, struct learnd_outcome *outcome,
                         struct learnd_error *error);

struct learnd_prediction {
    struct learnd_value y; /* missing until a classifier knows a class */
    double low, high;      /* regress: the interval; otherwise NaN */
    double probability;    /* classify: that of `y`; otherwise NaN */
    double novelty;        /* above 1 for a row unlike those learnt */
};

bool learnd_predict(struct learnd_link *link, const char *model, const struct learnd_field *row,
                    size_t count, struct learnd_prediction *prediction, struct learnd_error *error);

/* The same, and the daemon keeps the row until learnd_label gives its outcome under that id.
 * A token needs the right to learn for this. */
bool learnd_predict_for(struct learnd_link *link, const char *model, const char *id,
                        const struct learnd_field *row, size_t count,
                        struct learnd_prediction *prediction, struct learnd_error *error);
bool learnd_label(struct learnd_link *link, const char *model, const char *id,
                  struct learnd_value label, struct learnd_error *error);

/* RMSE to regress, the error rate to classify; NaN before the first sample. */
struct learnd_score {
    double model;
    double usual;      /* of the baseline that says the mean, or the majority */
    double last_value; /* of the one that repeats the previous label */
};

struct learnd_status {
    uint64_t seen;
    struct learnd_score recent, overall;
};

bool learnd_status(struct learnd_link *link, const char *model, struct learnd_status *status,
                   struct learnd_error *error);
bool learnd_drop(struct learnd_link *link, const char *model, struct learnd_error *error);
bool learnd_ping(struct learnd_link *link, struct learnd_error *error);

/* Events. A subscription has a connection of its own, so its events never get in the way of a
 * link's calls, and those that it has no room for are counted by the daemon and not kept. */

struct learnd_subscription;
struct msgpack_object;

enum learnd_event_kind {
    LEARND_NO_EVENT = 0, /* none came in the time allowed */

    LEARND_PREDICTION = 1,
    LEARND_DRIFT = 2,
    LEARND_ANOMALY = 4,
    LEARND_ALARM = 8,

    /* These come unasked. */
    LEARND_MISSED = 16,       /* the subscriber was too slow */
    LEARND_DISCONNECTED = 32, /* nothing is heard or counted from here, */
    LEARND_RECONNECTED = 64,  /* to here */
    LEARND_OTHER_EVENT = 128, /* of a kind that is newer than this library */
};

struct learnd_interest {
    const char *model; /* a name, which need not exist yet; or a prefix, and then a star */
    unsigned events;   /* any of the four kinds, joined with |; 0 for all */
    double threshold;  /* of novelty or surprise, for an anomaly; 0 for the daemon's default */
};

/* What its kind does not have is missing, NaN, 0 or empty. */
struct learnd_event {
    enum learnd_event_kind kind;
    const char *model;
    int64_t time_ms; /* since 1970 */
    uint64_t seen;

    struct learnd_prediction prediction; /* of a prediction or an anomaly; */
    struct learnd_value label;           /* and if the row was learnt, these two */
    double surprise;
    struct learnd_value id; /* if the row has one, for a late label */

    double error_before, error_after;    /* of a drift */
    double shift;                        /* of an alarm; NaN when it is cleared */
    uint64_t missed;                     /* samples */
    const char *cause;                   /* of a disconnection */
    const struct msgpack_object *fields; /* the daemon's whole map, or NULL */
};

/* This first connection is tried only once. A token needs the right to predict. */
struct learnd_subscription *learnd_subscribe(const struct learnd_options *options,
                                             const struct learnd_interest *interest,
                                             struct learnd_error *error);
void learnd_unsubscribe(struct learnd_subscription *subscription);

/* Waits up to `wait_ms`, or for ever if that is negative, and meanwhile reconnects if need be.
 * Fails only if the daemon refuses that, or memory runs out. The event lasts until the next call.
 */
bool learnd_next_event(struct learnd_subscription *subscription, int wait_ms,
                       struct learnd_event *event, struct learnd_error *error);

/* Any method, and pipelining. Include <msgpack.h> to use these. */

struct msgpack_packer;

/* Starts a request. Pack one map, its arguments; then call learnd_call or learnd_send. */
struct msgpack_packer *learnd_begin(struct learnd_link *link, const char *method);

/* Declares the request just begun safe to repeat, as a `learn` with `source` and `seq` is. The
 * methods that change nothing, `predict` and `create` need no such word. */
void learnd_allow_resend(struct learnd_link *link);

/* Sends the request and returns its result. No other request may be awaiting its reply. */
const struct msgpack_object *learnd_call(struct learnd_link *link, struct learnd_error *error);

/* Sends the request without waiting for its reply. Replies that arrive meanwhile are kept, so any
 * number of requests may be sent before the first learnd_receive. */
bool learnd_send(struct learnd_link *link, uint32_t *id, struct learnd_error *error);

struct learnd_reply {
    uint32_t id;                         /* replies may overtake one another */
    const struct msgpack_object *result; /* NULL if the request failed, */
    struct learnd_error error;           /* and then why */
    bool resent;                         /* so an earlier copy may have taken effect */
};

/* Waits for the next reply. Fails only if there can be none; the next request then
 * abandons those that are unanswered. */
bool learnd_receive(struct learnd_link *link, struct learnd_reply *reply,
                    struct learnd_error *error);

#ifdef __cplusplus
}
#endif

#endif
