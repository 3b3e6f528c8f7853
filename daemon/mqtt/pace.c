#include "daemon/mqtt/pace.h"

#include "daemon/mqtt/dial.h"

/* A silence may only be a lull, so a guess is soon put to the test again. */
enum { GUESS_LASTS_MS = 1000 };

void pace_owe(struct pace *pace, uint64_t now, uint64_t commits)
{
    if (pace->owed++ == 0)
        pace->commits = commits;
    pace->newest = now;
    if (pace->owed > pace->window)
        pace->window = 0;
}

bool pace_must_hasten(struct pace *pace, uint64_t now, bool must_write)
{
    if (pace->owed == 0)
        return false;
    if (now - pace->newest >= PACE_SILENCE_MS) {
        pace->window = pace->owed;
        pace->guessed = now;
    }
    bool stalled = pace->owed == pace->window && now - pace->guessed < GUESS_LASTS_MS;
    return stalled || must_write || pace->owed >= DIAL_WINDOW / 2;
}
