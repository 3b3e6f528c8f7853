/* A copy of the live database, in a file that has no name and so cannot be left behind. It is made
 * in steps, between which commits go on and reach the copy too. */
#pragma once

#include "daemon/store/database.h"
#include "proto/buffer.h"

enum { BACKUP_PIECE_BYTES = 4 << 20 };

/* These two are for the clerk's thread. After a failed step there is nothing left to do there. */
struct backup *backup_begin(struct database *database, struct error *error);
bool backup_step(struct backup *backup, struct error *error);

/* Zero until the copy is whole. */
uint64_t backup_size(const struct backup *backup);

/* Appends the piece that starts at `offset`. */
bool backup_read(const struct backup *backup, uint64_t offset, struct buffer *out,
                 struct error *error);

void backup_free(struct backup *backup);
