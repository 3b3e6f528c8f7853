/* Numbers as an operator writes them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each returns false for anything else. */
bool quantity_count(const char *text, size_t *count);                /* 1000 */
bool quantity_bytes(const char *text, size_t *bytes);                /* 512M, 1.5 GiB */
bool quantity_milliseconds(const char *text, int64_t *milliseconds); /* 250ms, 10m, 0 */

struct quantity {
    char string[32];
};

struct quantity quantity_show_bytes(size_t bytes);
struct quantity quantity_show_milliseconds(int64_t milliseconds);
