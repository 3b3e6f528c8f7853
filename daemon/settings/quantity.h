/* Numbers as an operator writes them. Each returns false for anything else. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool quantity_count(const char *text, size_t *count);                /* 1000 */
bool quantity_bytes(const char *text, size_t *bytes);                /* 512M, 1.5 GiB */
bool quantity_milliseconds(const char *text, int64_t *milliseconds); /* 250ms, 10m, 0 */
