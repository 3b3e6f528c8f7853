#pragma once

#include "client/learnctl/session.h"

/* From the result of `status`: the comparison, if there is a challenger, and what to do next. */
result_printer challenger_print;
