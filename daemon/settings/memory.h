#pragma once

#include <stddef.h>

/* The least of physical memory, the control groups' limits and the limit on address space. */
size_t memory_available(void);
