/* Plays one match alone through the public interface, with a pinned key and a broken link on the
 * way, and says how it went. It stands in for a game on another platform. */
#include "dinger/client.h"

#include <stdio.h>

enum { TURNS = 12 };

static void take_turn(struct dg_client *client) {
    const struct dg_setup *setup = dg_client_setup(client);
    union dg_input input;
    dg_game(setup->game)->bot_input(setup, (uint64_t)dg_client_match(client)->turns, &input);
    dg_client_input(client, &input, NULL);
}

static int play(struct dg_client *client) {
    static struct dg_client_event event;
    int results = 0, flew = 0, confirmed = 0;
    for (;;) {
        if (!dg_client_poll(client, &event)) {
            if (dg_client_my_turn(client)) take_turn(client);
            dg_client_wait(client, 100);
        } else if (event.type == DG_CLIENT_JOINED) {
            dg_client_start(client, NULL);
        } else if (event.type == DG_CLIENT_RESULT) {
            flew += event.as.room.as.result.play.flew;
            confirmed += event.as.room.as.result.play.flew && event.confirmed;
            if (++results == TURNS / 2) dg_client_drop_link(client);
        } else if (event.type == DG_CLIENT_ENDED) {
            const struct dg_client_stats *stats = dg_client_stats(client);
            printf("{\"results\": %d, \"flew\": %d, \"confirmed\": %d, \"desyncs\": %d, "
                   "\"reconnects\": %d}\n",
                   results, flew, confirmed, (int)stats->desyncs, (int)stats->reconnects);
            return 0;
        } else if (event.type == DG_CLIENT_CLOSED || event.type == DG_CLIENT_REFUSED) {
            fprintf(stderr, "%s\n", dg_error_name(event.as.error.code));
            return 1;
        }
    }
}

int main(int argc, char **argv) {
    struct dg_client_options options;
    if (argc < 3 || !dg_client_options_default(&options, DG_ABI_VERSION)) {
        fputs("usage: play_match HOST:PORT SERVER_KEY [WEBSOCKET_URL]\n", stderr);
        return 2;
    }
    options.server = argv[1];
    options.pins = argv[2];
    options.websocket_url = argv[3];
    options.transport = argv[3] ? DG_TRANSPORT_WEBSOCKET : DG_TRANSPORT_UDP;
    options.name = "Ann";
    char problem[DG_CLIENT_TEXT_BYTES];
    struct dg_client *client = dg_client_open(&options, problem);
    if (!client) {
        fprintf(stderr, "%s\n", problem);
        return 2;
    }
    struct dg_room_options room;
    dg_room_options_default(&room);
    room.rules.outs = TURNS;
    room.rules.turns_max = TURNS;
    room.rules.show_ms = 0;
    int status = dg_client_create_room(client, &room) == DG_OK ? play(client) : 2;
    dg_client_close(client);
    return status;
}
