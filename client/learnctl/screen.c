#include "client/learnctl/screen.h"

#include "client/learnctl/farewell.h"

#include <curses.h>
#include <poll.h>
#include <stdlib.h>
#include <term.h>
#include <unistd.h>

#undef tone /* term.h has a macro for each capability, this one of telephones */

enum { CONTROL_L = 12, DEFAULT_COLOUR = -1 };

static SCREEN *screen;
static attr_t looks[TONE_COUNT] = {[TONE_STRONG] = A_BOLD, [TONE_BAD] = A_BOLD};

static void choose_colours(void)
{
    static const short colours[TONE_COUNT] = {
        [TONE_GOOD] = COLOR_GREEN, [TONE_DOUBTFUL] = COLOR_YELLOW, [TONE_BAD] = COLOR_RED};
    const char *unwanted = getenv("NO_COLOR");
    if ((unwanted && *unwanted) || !has_colors() || start_color() == ERR ||
        use_default_colors() == ERR)
        return;
    for (int tone = TONE_GOOD; tone < TONE_COUNT; tone++) {
        init_pair((short)tone, colours[tone], DEFAULT_COLOUR);
        looks[tone] |= COLOR_PAIR(tone);
    }
}

static void give_back(void)
{
    if (screen)
        endwin();
}

static bool can_move_cursor(void)
{
    int cause;
    if (setupterm(NULL, STDOUT_FILENO, &cause) == ERR)
        return false;
    bool can = cursor_address;
    del_curterm(cur_term);
    return can;
}

bool screen_open(void)
{
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) || !can_move_cursor())
        return false;
    farewell_arrange(give_back);
    screen = newterm(NULL, stdout, stdin);
    if (!screen)
        return false;
    cbreak();
    noecho();
    nodelay(stdscr, true);
    curs_set(0);
    choose_colours();
    return true;
}

void screen_close(void)
{
    SCREEN *closing = screen;
    give_back();
    screen = NULL;
    delscreen(closing);
}

static void put(struct board *board, int line, int column, const struct caption *caption,
                enum tone tone)
{
    (void)board;
    attrset((int)looks[tone]);
    mvaddstr(line, column, caption->string);
}

struct board screen_board(void)
{
    erase();
    return (struct board){.width = COLS, .height = LINES, .live = true, .put = put};
}

/* curses would go on waiting, or not wait at all, once the terminal has hung up. */
bool screen_wait(int ms)
{
    struct pollfd keyboard = {STDIN_FILENO, POLLIN, 0};
    refresh();
    int key = getch();
    if (key == ERR && poll(&keyboard, 1, ms) != 0)
        key = getch();
    if (key == CONTROL_L)
        clearok(curscr, true);
    return key != 'q' && key != 'Q' && !(keyboard.revents & (POLLHUP | POLLERR | POLLNVAL));
}
