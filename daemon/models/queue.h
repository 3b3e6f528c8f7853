/* Gives a model to one call at a time, in order of arrival. */
#pragma once

#include <stdbool.h>

struct turn {
    struct turn *prev, *next;
    void (*wake)(struct turn *turn); /* must only arrange to try again later */
};

struct queue {
    struct turn *turns; /* the first has the model */
};

/* True if it is this turn's now. If not, it keeps its place and is woken. */
bool queue_enter(struct queue *queue, struct turn *turn);
void queue_leave(struct queue *queue, struct turn *turn);

/* Sends everyone away, waking those who waited. */
void queue_disband(struct queue *queue);
