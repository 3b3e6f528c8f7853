/* How the slots of a model's features are named. */
#pragma once

#include "daemon/learn/input/names.h"

/* A category's slot is named by the feature, this byte, which is not UTF-8, and the value. */
#define CATEGORY_MARK '\xff'

/* The feature for an earlier label is named by this other such byte, and how far back it lies. */
#define HISTORY_MARK '\xfe'

/* Returns the feature's part of a slot's name. `category` has no bytes if there is none. */
struct text slots_split_name(struct text name, struct text *category);

/* Whether the encoder could have made this name. */
bool slots_well_formed(struct text name);

/* The slot of a category's feature; any other slot is its own. */
uint32_t slots_feature_of(const struct names *slots, uint32_t slot);

/* Packs the slot's name as users know it: `feature`, `feature=value`, or `label[-1]`. A name that a
 * feature of the user's already has gets apostrophes after it. */
void slots_pack_name(const struct names *slots, const struct names *classes, uint32_t slot,
                     struct buffer *out);
