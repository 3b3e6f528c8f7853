/* What the daemon and learnctl both do to a folder. Each function sets errno if it fails. */
#pragma once

#include <stdbool.h>

/* A new file or folder survives a power cut only once this has synced the folder that holds it. */
bool folders_sync_parent(const char *path);

/* The lock by which a state folder has one user. Returns the descriptor that holds it, or -1;
 * EWOULDBLOCK means that another process has it. */
int folders_lock(const char *path);
