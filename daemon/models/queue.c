#include "daemon/models/queue.h"

#include <stddef.h>
#include <utlist.h>

bool queue_enter(struct queue *queue, struct turn *turn)
{
    if (turn->queue != queue) {
        queue_leave(turn);
        DL_APPEND(queue->turns, turn);
        turn->queue = queue;
    }
    return queue->turns == turn;
}

void queue_leave(struct turn *turn)
{
    struct queue *queue = turn->queue;
    if (!queue)
        return;
    bool had_it = queue->turns == turn;
    DL_DELETE(queue->turns, turn);
    turn->queue = NULL;
    if (had_it && queue->turns)
        queue->turns->wake(queue->turns);
}

void queue_disband(struct queue *queue)
{
    while (queue->turns)
        queue_leave(queue->turns);
}
