/* A writer's name and its next number for each model, by which the daemon knows a resent row. */
#pragma once

#include "proto/buffer.h"
#include "proto/errors.h"

/* 128 random bits, in hex. */
enum { NUMBERING_NAME_SIZE = 33 };
bool numbering_draw_name(char name[NUMBERING_NAME_SIZE], struct error *error);

/* Two entries of a request's map. */
void numbering_pack(struct buffer *out, const char *source, uint64_t seq);

/* Zeroed at first. */
struct numbering {
    char source[NUMBERING_NAME_SIZE];
    void *counters; /* a tsearch tree, by model */
};

/* The number of the model's next row, for the caller to advance. NULL on failure. */
uint64_t *numbering_next(struct numbering *numbering, const char *model, struct error *error);

/* Frees everything. Later rows count from 1, under a new name. */
void numbering_reset(struct numbering *numbering);
