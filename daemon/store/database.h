/* The SQLite file. Any failure leaves it as it was after the last commit.
 *
 * Format 1 has three tables. `models` says which there are. In `records`, a model's history is its
 * records in order of `serial`. A checkpoint holds the whole model (learn/checkpoint.h). A journal
 * record holds the calls made since the record before it, each a MessagePack method name, time and
 * params. Where serials skip, no journal leads across. The checksum is XXH3-64 of the data, seeded
 * by XXH3-64 of the model's name, which is in turn seeded by 2 * serial + kind. A record may
 * be squeezed (squeeze.h), which shows only in that its checksum has the complement of that seed.
 *
 * A row of `snapshots` names a place in that history, and keeps the records that lead to it from
 * being deleted. So taking a snapshot writes no model, and neighbours share records. */
#pragma once

#include "proto/errors.h"

struct database *database_open(const char *folder, struct error *error);
void database_close(struct database *database);

/* After any failure: if the file has damaged pages, replaces it by a copy of what can be read.
 * Returns whether it did, so that it is worth trying again. */
bool database_mend(struct database *database, const struct error *failure);
