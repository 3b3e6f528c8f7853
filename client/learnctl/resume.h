/* Tells the user of an interrupted `learn` how to go on without learning a row twice. */
#pragma once

/* From now on a signal gives the advice before it ends the process. `drawn_source` is
 * NULL if the user named the source. */
void resume_arm(const char *drawn_source);

/* Leaves nothing to resume. */
void resume_disarm(void);

/* Gives the advice, if armed. */
void resume_advise(void);
