/* Prints a room's events as lines of text, for any game. */
#ifndef DG_CLI_PRINTER_H
#define DG_CLI_PRINTER_H

#include "dinger/client.h"

#include <stdio.h>

/* Set the first group of fields and zero the rest. */
struct printer {
    FILE *out;
    /* Tells a result's launch at once, and its verdict and score when the ball lands. */
    bool suspense;
    /* For a program that starts the match itself, and does not wait for the countdown. */
    bool omits_countdown;

    struct dg_match match; /* The room as told so far. */
    int32_t game;
    bool holding;
    int64_t verdict_at_ms;
    struct dg_event held;
};

/* Describes a room as a newcomer finds it. A printer that starts at a `started` needs none. */
void printer_snapshot(struct printer *printer, const struct dg_setup *setup,
                      const struct dg_match *match);
/* Tells the next event, after any verdict that is still held. `now_ms` is any steady clock. */
void printer_event(struct printer *printer, const struct dg_event *event, int64_t now_ms);
/* Tells a held verdict if it is due; INT64_MAX tells it now. Returns when the next one is due, or
 * INT64_MAX. Hold back later events until then, to keep the suspense. */
int64_t printer_advance(struct printer *printer, int64_t now_ms);

/* Names as they are shown, returned by value so that they can be printed in place. */
struct shown_name {
    char text[DG_SHOWN_NAME_BYTES];
};
struct shown_name printer_name(const struct dg_player *player);
struct shown_name printer_player_name(const struct dg_team *team, int32_t player_id);

/* Writes a message as one line of the JSON dialect. `body` is as for dg_reply_write_body. */
void printer_json(int32_t type, const void *body, FILE *out);

#endif
