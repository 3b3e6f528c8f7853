#include "daemon/mqtt/pace.h"

#include "daemon/policy.h"

enum {
    LEAST_PATIENCE_MS = 20,
    USUAL_LULL_MS = 1000,
    PROMPT_MS = 250,
    PATIENCES_A_GUESS = 50, /* then it is put to the test again */
};

void pace_owe(struct pace *pace, uint64_t now, uint64_t commits)
{
    if (pace->guessed > pace->newest) {
        pace->lull = now - pace->settled > PROMPT_MS ? now - pace->newest : 0;
        pace->window = pace->lull ? 0 : pace->window;
    }
    if (pace->owed++ == 0)
        pace->commits = commits;
    pace->newest = now;
    if (pace->owed > pace->window)
        pace->window = 0;
}

void pace_settle(struct pace *pace, uint64_t now)
{
    pace->owed = 0;
    pace->settled = now;
}

/* It stays below half the interval, or a window that is full might never be noticed. */
uint64_t pace_patience(const struct pace *pace)
{
    if (pace->interval <= USUAL_COMMIT_INTERVAL_MS + 2 * LEAST_PATIENCE_MS)
        return LEAST_PATIENCE_MS;
    uint64_t most = (pace->interval - USUAL_COMMIT_INTERVAL_MS) / 2,
             wanted = 2 * (pace->lull > USUAL_LULL_MS ? pace->lull : USUAL_LULL_MS);
    return wanted < most ? wanted : most;
}

bool pace_must_hasten(struct pace *pace, uint64_t now, bool must_write)
{
    uint64_t patience = pace_patience(pace);
    if (pace->owed == 0)
        return false;
    if (now - pace->newest >= patience) {
        pace->window = pace->owed;
        pace->guessed = now;
    }
    bool stalled = pace->owed == pace->window && now - pace->guessed < PATIENCES_A_GUESS * patience;
    return stalled || must_write || pace->owed >= PACE_MOST_OWED;
}
