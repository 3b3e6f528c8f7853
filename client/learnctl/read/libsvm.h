/* LIBSVM, or SVMlight: a label, then INDEX:VALUE for each feature that is not 0. */
#pragma once

#include "client/learnctl/read/source.h"

/* Whether a line is of this form, and has a feature. */
bool libsvm_is_record(struct text line);

struct source *libsvm_open(const struct source *base);
