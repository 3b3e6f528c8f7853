/* A model that exists, but not as it is declared. */
#pragma once

#include "daemon/models/registry.h"
#include "daemon/settings/declaration.h"

/* The first option in which they differ, or NULL. */
const char *mismatch_find(const struct declaration *declaration, const struct entry *entry);

/* Whether it can be replaced with nothing lost. */
bool mismatch_is_free_to_mend(const struct entry *entry);

/* These log what became of it. */
void mismatch_note_mended(const struct declaration *declaration);
void mismatch_warn(const struct declaration *declaration, const struct model *model,
                   const char *option);
