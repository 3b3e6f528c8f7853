#include "daemon/models/queue.h"

#include <stddef.h>
#include <utlist.h>

bool queue_enter(struct queue *queue, struct turn *turn)
{
    if (!turn->prev)
        DL_APPEND(queue->turns, turn);
    return queue->turns == turn;
}

void queue_leave(struct queue *queue, struct turn *turn)
{
    if (!turn->prev)
        return;
    bool had_it = queue->turns == turn;
    DL_DELETE(queue->turns, turn);
    turn->prev = turn->next = NULL;
    if (had_it && queue->turns)
        queue->turns->wake(queue->turns);
}

void queue_disband(struct queue *queue)
{
    while (queue->turns)
        queue_leave(queue, queue->turns);
}
