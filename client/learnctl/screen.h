/* The terminal's whole window. Whatever ends the program, SIGKILL aside, gives it back as it was.
 */
#pragma once

#include "client/learnctl/board.h"

/* False, with nothing changed, unless input and output are a terminal that can move its cursor. */
bool screen_open(void);
void screen_close(void);

/* An empty board of the window's present size. What is drawn on it shows at the next wait. */
struct board screen_board(void);

/* Ends early on a key or a change of size. False if the user has quit, or the terminal is gone. */
bool screen_wait(int ms);
