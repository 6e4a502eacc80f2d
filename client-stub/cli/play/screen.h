/* Takes over the terminal for keys and whole frames, and gives it back as it was. */
#ifndef DG_CLI_SCREEN_H
#define DG_CLI_SCREEN_H

/* Other keys are their lower-case character. */
enum { KEY_NONE = -1, KEY_LEFT = 256, KEY_RIGHT, KEY_HUNG_UP };

/* Standard input and output must be a terminal. screen_close also runs at exit. */
void screen_open(void);
void screen_close(void);
/* The next key pressed, without waiting. */
int screen_key(void);

/* A frame is what is printed between these, with screen_end_line after each line but the last. */
void screen_begin_frame(void);
void screen_end_line(void);
void screen_end_frame(void);

#endif
