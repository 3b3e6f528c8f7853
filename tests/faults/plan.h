/* A second build of the daemon, learnd-faulty, meets the fault that its environment plans:
 *
 *   FAULT          allocation, io_error or disk_full; or crash, which is a kill at a disk operation
 *   FAULT_AT       which allocation, or which write, sync or truncation, counting from 1
 *   FAULT_LASTS    if set, every later one fails too, until SIGUSR1
 *   FAULT_NO_SYNC  if set, the disk only pretends to sync
 *
 * It logs "fault: struck" and the stack at the first failure, and at exit how many chances there
 * were and how many bytes were never freed. tests/e2e/faults.py is the other end. */
#pragma once

#include <stdbool.h>

enum fault { FAULT_NONE, FAULT_ALLOCATION, FAULT_IO_ERROR, FAULT_DISK_FULL, FAULT_CRASH };

/* Counts a chance of that fault, and says whether it is to happen now. */
bool fault_strikes(enum fault fault);

void allocation_install(void);
void disk_install(bool honours_syncs);
