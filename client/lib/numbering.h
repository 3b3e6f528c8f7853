/* The sources and numbers by which the daemon knows a resent row.
 *
 * Exports carry a model's numbers to other models and back in time. So a source serves one model,
 * and its numbers only rise: then no model can hold a number that a fresh row is about to get. */
#pragma once

#include "proto/buffer.h"
#include "proto/errors.h"

/* 128 random bits, in hex. */
enum { NUMBERING_NAME_SIZE = 33 };
bool numbering_draw_name(char name[NUMBERING_NAME_SIZE], struct error *error);

/* Two entries of a request's map. */
void numbering_pack(struct buffer *out, const char *source, uint64_t seq);

struct series {
    char source[NUMBERING_NAME_SIZE];
    uint64_t next;
};

/* Zeroed at first. */
struct numbering {
    struct counter *by_model;
};

/* The model's series, for the caller to advance; a new one counts from 1. NULL on failure. */
struct series *numbering_find(struct numbering *numbering, const char *model, struct error *error);

/* Frees a series whose numbers can no longer be trusted. */
void numbering_retire(struct numbering *numbering, struct series *series);

/* Frees the model's series, if it has one. */
void numbering_forget(struct numbering *numbering, const char *model);
void numbering_free(struct numbering *numbering);
