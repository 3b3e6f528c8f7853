/* SQLite can neither read nor delete past a damaged page, so one such page would fail every
 * commit that touches it, and with that every model. The cure is a copy of the file. */
#pragma once

#include <sqlite3.h>

/* Copies everything into an empty database. A record that cannot be read keeps its place, without
 * its data, so that it fails its checksum. Gives an SQLite result code. */
int salvage_all(sqlite3 *from, sqlite3 *to);
