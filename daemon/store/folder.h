/* The state folder: made if need be, and held against a second daemon. */
#pragma once

#include "proto/errors.h"

/* Returns the descriptor that holds the lock, or -1. */
int folder_claim(const char *path, struct error *error);
