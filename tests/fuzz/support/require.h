/* What the fuzz targets demand. A demand that is not met aborts, which libFuzzer reports. */
#pragma once

#include "daemon/learn/model.h"

#define REQUIRE(condition) ((condition) ? (void)0 : require_failed(#condition, __FILE__, __LINE__))

_Noreturn void require_failed(const char *condition, const char *file, int line);

/* Exactly one MessagePack value, whose strings are UTF-8. */
void require_well_formed(struct text reply);

/* What it saves must load, and then save as the same bytes. */
void require_reloadable(struct model *model);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
