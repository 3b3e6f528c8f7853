/* Counts the bytes that SQLite writes to files: the database, its log, and copies of it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Before any file is opened. False if memory ran out. */
bool meter_install(void);

/* Since the process started. For any thread. */
uint64_t meter_bytes_written(void);
