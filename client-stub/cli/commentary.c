#include "client-stub/cli/commentary.h"

#include "client-stub/cli/connection.h"
#include "client-stub/cli/terminal.h"
#include "proto/text.h"

enum { WAIT_MS_MAX = 250 };

static void tell_text(FILE *out, const char *who, const char *what) {
    char text[DG_CLIENT_TEXT_BYTES];
    DG_TEXT_COPY(text, what);
    dg_text_make_printable(text);
    fprintf(out, "%s     %s: %s%s\n", terminal_style(STYLE_CYAN), who, text,
            terminal_style(STYLE_PLAIN));
    fflush(out);
}

static void tell(struct printer *printer, const struct dg_client_event *event) {
    const struct dg_client_emote *emote = &event->as.emote;
    if (event->wrong_seed) tell_text(printer->out, "Warning", COMMENTARY_WRONG_SEED);
    if (commentary_is_room_event(event))
        printer_event(printer, &event->as.room, connection_now_ms());
    switch (event->type) {
    case DG_CLIENT_EMOTE:
        tell_text(printer->out,
                  (emote->player ? printer_player_name(&printer->match.team, emote->player)
                                 : (struct shown_name){"A spectator"})
                      .text,
                  emote->data);
        break;
    case DG_CLIENT_NOTICE:
        tell_text(printer->out, "Notice", event->as.notice);
        break;
    case DG_CLIENT_RECONNECTING:
        tell_text(printer->out, "Reconnecting", dg_error_text(event->as.error.code));
        break;
    case DG_CLIENT_RESUMED:
        tell_text(printer->out, "Reconnected", "nothing was missed.");
        break;
    case DG_CLIENT_REFUSED:
        tell_text(printer->out, "Refused", event->as.error.message);
        break;
    default:
        break;
    }
}

int32_t commentary_advance(struct commentary *commentary, int64_t now_ms) {
    int64_t verdict_ms = printer_advance(&commentary->printer, now_ms);
    if (commentary->printer.holding)
        return verdict_ms - now_ms < WAIT_MS_MAX ? (int32_t)(verdict_ms - now_ms) : WAIT_MS_MAX;
    for (int32_t i = 0; i < commentary->waiting_count; i++)
        tell(&commentary->printer, &commentary->waiting[i]);
    commentary->waiting_count = 0;
    return WAIT_MS_MAX;
}

void commentary_hear(struct commentary *commentary, const struct dg_client *client,
                     const struct dg_client_event *event) {
    bool cannot_wait = event->type == DG_CLIENT_RESULT || event->type == DG_CLIENT_JOINED ||
                       commentary->waiting_count == COMMENTARY_WAITING_MAX;
    if (cannot_wait) commentary_advance(commentary, INT64_MAX);
    if (event->type == DG_CLIENT_JOINED) {
        printer_snapshot(&commentary->printer, dg_client_setup(client), dg_client_match(client));
    } else if (commentary->printer.holding) {
        commentary->waiting[commentary->waiting_count++] = *event;
    } else {
        tell(&commentary->printer, event);
    }
}
