/* The requests that await their replies, oldest first, kept so that they can be sent again. */
#pragma once

#include "proto/buffer.h"

#include <stdint.h>

struct letter {
    struct letter *next;
    uint32_t id;
    bool repeatable, resent;
    struct buffer head;
    struct text tail; /* the caller's own bytes, which follow `head` */
};

struct outbox {
    struct letter *first, *last;
    size_t unrepeatable;
};

/* Starts a request. Its one map comes next. */
void outbox_pack_head(struct buffer *out, uint32_t id, const char *method);

/* Takes the bytes out of `head`. NULL if there is no memory. */
struct letter *outbox_add(struct outbox *outbox, uint32_t id, bool repeatable, struct buffer *head,
                          struct text tail);

/* False if there is no such request. */
bool outbox_remove(struct outbox *outbox, uint32_t id, bool *resent);
void outbox_clear(struct outbox *outbox);
