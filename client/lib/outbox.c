#include "client/lib/outbox.h"

#include "proto/frame.h"
#include "proto/pack.h"

#include <stdlib.h>

void outbox_pack_head(struct buffer *out, uint32_t id, const char *method)
{
    pack_array(out, 4);
    pack_count(out, RPC_REQUEST);
    pack_count(out, id);
    pack_string(out, method);
    pack_array(out, 1);
}

struct letter *outbox_add(struct outbox *outbox, uint32_t id, bool repeatable, struct buffer *head,
                          struct text tail)
{
    struct letter *letter = malloc(sizeof *letter);
    if (!letter)
        return NULL;
    *letter = (struct letter){.id = id, .repeatable = repeatable, .tail = tail};
    buffer_move(&letter->head, head);
    *(outbox->last ? &outbox->last->next : &outbox->first) = letter;
    outbox->last = letter;
    outbox->unrepeatable += !repeatable;
    return letter;
}

static void discard(struct letter *letter)
{
    buffer_free(&letter->head);
    free(letter);
}

/* Replies come nearly in order, so the search is short. */
bool outbox_remove(struct outbox *outbox, uint32_t id, bool *resent)
{
    struct letter *before = NULL, *letter = outbox->first;
    for (; letter && letter->id != id; letter = letter->next)
        before = letter;
    if (!letter)
        return false;
    *(before ? &before->next : &outbox->first) = letter->next;
    if (outbox->last == letter)
        outbox->last = before;
    outbox->unrepeatable -= !letter->repeatable;
    *resent = letter->resent;
    discard(letter);
    return true;
}

void outbox_clear(struct outbox *outbox)
{
    for (struct letter *letter = outbox->first, *next; letter; letter = next) {
        next = letter->next;
        discard(letter);
    }
    *outbox = (struct outbox){0};
}
