/* Messages that have been read, and the calls that take their records to the models, in order.
 *
 * A bad message or record is counted, logged and skipped. A call that fails through no fault of its
 * record's holds up all that is behind it, until it has been repeated with success. */
#pragma once

#include "daemon/mqtt/payload.h"
#include "daemon/mqtt/publisher.h"

enum inbox_state {
    INBOX_EMPTY,
    INBOX_BUSY,    /* work on when others have had a turn */
    INBOX_WAITING, /* work on when the call's turn is woken */
    INBOX_STUCK,   /* work on after a pause */
};

struct inbox {
    struct publisher *publisher; /* for predictions, or NULL */
    struct letter *letters;
    size_t bytes;
    uint64_t commit; /* which will hold all that has been done so far */

    enum { STAGE_MESSAGE, STAGE_RECORD, STAGE_MODEL, STAGE_CALL } stage; /* what comes next */
    bool taken;   /* the record, by some model */
    bool spoilt;  /* the message has a record that none took */
    bool held_up; /* and the log has said so */
    struct payload payload;
    struct delivery delivery;
    struct call call;
};

void inbox_init(struct inbox *inbox, struct service *service, struct publisher *publisher,
                void (*wake)(struct turn *turn));

/* Copies it. False if memory ran out. */
bool inbox_add(struct inbox *inbox, const char *topic, struct text json);

/* Takes one turn on the loop. */
enum inbox_state inbox_work(struct inbox *inbox);

/* Not while it is waiting. */
void inbox_free(struct inbox *inbox);
