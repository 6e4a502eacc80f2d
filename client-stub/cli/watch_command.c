/* `dinger watch`: a room's hits and score, live. */
#include "client-stub/cli/commands.h"
#include "client-stub/cli/commentary.h"
#include "client-stub/cli/connection.h"
#include "client-stub/cli/terminal.h"
#include "client-stub/cli/ticket_file.h"
#include "proto/messages.h"
#include "proto/text.h"

#include <stdlib.h>
#include <string.h>
#include <uv.h>

struct watch {
    struct connection connection;
    struct commentary commentary;
    struct ticket_file ticket_file;
    struct dg_client *client;
    bool json, once;
    /* As of the last event. `running` is the id of a match whose end is not yet shown. */
    bool was_in, link_is_down;
    char running[DG_MATCH_ID_BYTES];
    int status;
};

static void print_joined(const struct dg_client *client) {
    const struct dg_seat *seat = dg_client_seat(client);
    struct dg_joined joined = {.role = seat->role,
                               .epoch = seat->epoch,
                               .is_public = seat->is_public,
                               .audience = seat->audience,
                               .snapshot = {*dg_client_setup(client), *dg_client_match(client)}};
    DG_TEXT_COPY(joined.watch_code, seat->watch_code);
    DG_TEXT_COPY(joined.watch_url, seat->watch_url);
    DG_TEXT_COPY(joined.room_data, seat->room_data);
    printer_json(DG_REPLY_JOINED, &joined, stdout);
}

static void print_json(const struct dg_client *client, const struct dg_client_event *event) {
    if (event->wrong_seed) terminal_fail(0, COMMENTARY_WRONG_SEED);
    if (commentary_is_room_event(event)) printer_json(event->as.room.type, &event->as.room, stdout);
    if (event->type == DG_CLIENT_JOINED) print_joined(client);
    if (event->type == DG_CLIENT_NOTICE) printer_json(DG_REPLY_NOTICE, event->as.notice, stdout);
    if (event->type == DG_CLIENT_EMOTE) {
        struct dg_emote emote = {event->as.emote.player};
        DG_TEXT_COPY(emote.data, event->as.emote.data);
        printer_json(DG_REPLY_EMOTE, &emote, stdout);
    }
    fflush(stdout);
}

static int explain(const struct watch *watch, const struct dg_client_error *error) {
    /* A player code asks for a seat, and the server then misses the name. */
    if (!watch->was_in && error->code == DG_BAD_MESSAGE && !strncmp(error->message, "name:", 5))
        return terminal_fail(
            EXIT_USAGE,
            "that is a player code, for `dinger play`; watching takes the room's watch code");
    int status = connection_explain(&watch->connection, error);
    /* A room that closes ends its match first, so a running one means that events were lost. */
    if (watch->running[0] || watch->link_is_down)
        return terminal_fail(EXIT_FAILURE, "the last events did not arrive, so the score shown "
                                           "may not be the final one");
    return watch->was_in && error->code == DG_ROOM_CLOSED ? watch->status : status;
}

/* A second snapshot stands in for events that cannot be replayed. It has the score of the room's
 * latest match only. */
static void keep_track(struct watch *watch, const struct dg_client_event *event) {
    const struct dg_match *match = dg_client_match(watch->client);
    bool is_snapshot = event->type == DG_CLIENT_JOINED;
    if (is_snapshot && watch->running[0] && strcmp(watch->running, match->id) != 0)
        watch->status = terminal_fail(EXIT_FAILURE,
                                      "the end of match %s was missed, so its score is incomplete",
                                      watch->running);
    else if (is_snapshot && watch->was_in)
        terminal_fail(0, "some events were missed; the room is shown as it now stands");
    watch->was_in |= is_snapshot;
    if (event->type == DG_CLIENT_RECONNECTING) watch->link_is_down = true;
    if (is_snapshot || event->type == DG_CLIENT_RESUMED) watch->link_is_down = false;
    DG_TEXT_COPY(watch->running, match->phase == DG_PHASE_PLAYING ? match->id : "");
}

static int follow(struct watch *watch) {
    struct dg_client_event event;
    bool over = false;
    while (!terminal_interrupted() && !ferror(stdout)) {
        ticket_file_refresh(&watch->ticket_file, watch->client, connection_now_ms());
        while (!over && dg_client_poll(watch->client, &event)) {
            if (event.type == DG_CLIENT_CLOSED) {
                commentary_advance(&watch->commentary, INT64_MAX);
                return explain(watch, &event.as.error);
            }
            if (event.type == DG_CLIENT_JOINED && dg_client_seat(watch->client)->player)
                return terminal_fail(EXIT_USAGE, "that is a player code; use the watch code, %s",
                                     dg_client_seat(watch->client)->watch_code);
            keep_track(watch, &event);
            if (watch->json)
                print_json(watch->client, &event);
            else
                commentary_hear(&watch->commentary, watch->client, &event);
            over = watch->once && (watch->status != EXIT_SUCCESS ||
                                   dg_client_match(watch->client)->phase == DG_PHASE_ENDED);
        }
        int32_t wait_ms = commentary_advance(&watch->commentary, connection_now_ms());
        if (over && !watch->commentary.printer.holding) break;
        if (over)
            uv_sleep((unsigned)wait_ms);
        else
            dg_client_wait(watch->client, wait_ms);
    }
    commentary_advance(&watch->commentary, INT64_MAX);
    if (watch->running[0] && !over) terminal_fail(0, "stopped before the match ended");
    return watch->status;
}

int watch_command(int argc, char **argv) {
    static struct watch watch;
    struct dg_client_options client;
    dg_client_options_default(&client, DG_ABI_VERSION);
    const char *code = NULL;
    const struct option_spec options[] = {
        {"CODE", NULL, "the room's watch code", .text = &code, .required = true},
        CONNECTION_OPTIONS(watch.connection),
        TICKET_OPTION(client.ticket),
        TICKET_FILE_OPTION(watch.ticket_file),
        {"--json", NULL, "print each event as a line of JSON", .flag = &watch.json},
        {"--once", NULL, "stop when the match ends", .flag = &watch.once},
        {0}};
    const char *about = "Shows a room's hits and score as they happen, until the room closes.";
    options_parse("watch CODE [options]", about, options, argc, argv);

    ticket_file_open(&watch.ticket_file, &client);
    connection_trust(&watch.connection, &client);
    watch.client = connection_open(&client);
    watch.commentary.printer = (struct printer){stdout, terminal_is_live(stdout)};
    connection_require(watch.client, dg_client_join(watch.client, code));
    terminal_catch_interrupts();
    int status = follow(&watch);
    connection_leave(watch.client);
    return status;
}
