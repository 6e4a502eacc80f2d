#include "client-stub/cli/play/screen.h"

#include "client-stub/cli/terminal.h"

#include <ctype.h>
#include <poll.h>
#include <stdlib.h>
#include <termios.h>
#include <unistd.h>

/* The alternate screen, with no cursor and no wrapping of long lines. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[0m\033[?7h\033[?25h\033[?1049l"

static struct termios original;
static bool is_open;

void screen_close(void) {
    if (!is_open) return;
    is_open = false;
    fputs(LEAVE, stdout);
    fflush(stdout);
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &original);
}

void screen_open(void) {
    if (is_open || tcgetattr(STDIN_FILENO, &original) != 0) return;
    struct termios keys = original;
    keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    keys.c_cc[VMIN] = 1;
    /* Either key would hand the shell a terminal in this mode. */
    keys.c_cc[VSUSP] = keys.c_cc[VQUIT] = _POSIX_VDISABLE;
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &keys);
    is_open = true;
    atexit(screen_close);
    fputs(ENTER, stdout);
}

static int read_byte(void) {
    struct pollfd input = {STDIN_FILENO, POLLIN};
    if (poll(&input, 1, 0) != 1) return KEY_NONE;
    unsigned char byte;
    return read(STDIN_FILENO, &byte, 1) == 1 ? byte : KEY_HUNG_UP;
}

int screen_key(void) {
    int key = is_open ? read_byte() : KEY_NONE;
    if (key != '\033') return key >= 'A' && key <= 'Z' ? tolower(key) : key;
    key = read_byte();
    if (key != '[' && key != 'O') return 0;
    do key = read_byte();
    while (key >= '0' && key <= ';');
    return key == 'D' ? KEY_LEFT : key == 'C' ? KEY_RIGHT : 0;
}

void screen_begin_frame(void) {
    fputs("\033[H", stdout);
}

void screen_end_line(void) {
    printf("%s\033[K\n", terminal_style(STYLE_PLAIN));
}

void screen_end_frame(void) {
    printf("%s\033[J", terminal_style(STYLE_PLAIN));
    fflush(stdout);
}
