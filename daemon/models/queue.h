/* Gives a model to one call at a time, in order of arrival. */
#pragma once

#include <stdbool.h>

struct turn {
    struct turn *prev, *next;
    struct queue *queue;             /* that it is in, if any */
    void (*wake)(struct turn *turn); /* must only arrange to try again later */
};

struct queue {
    struct turn *turns; /* the first has the model */
};

/* True if it is this turn's now. If not, it keeps its place and is woken. It leaves any other
 * queue first, so no two can wait for each other. */
bool queue_enter(struct queue *queue, struct turn *turn);
void queue_leave(struct turn *turn);

/* Sends everyone away, waking those who waited. */
void queue_disband(struct queue *queue);
