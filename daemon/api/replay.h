/* Runs journalled calls again, through the handlers that first ran them. */
#pragma once

#include "daemon/models/recovery.h"

replay_function replay_journal;
