/* A game built on a released libdinger: it plays or watches one match, as its code allows, and
 * prints what it is told as JSON Lines. It may use only what the oldest release has. */
#include <dinger/client.h>

#include <stdio.h>

static void take_turn(struct dg_client *client) {
    const struct dg_setup *setup = dg_client_setup(client);
    union dg_input input;
    dg_game(setup->game)->bot_input(setup, (uint64_t)dg_client_match(client)->turns, &input);
    dg_client_input(client, &input, NULL);
}

static int follow(struct dg_client *client) {
    static struct dg_client_event event;
    for (;;) {
        if (!dg_client_poll(client, &event)) {
            if (dg_client_my_turn(client)) take_turn(client);
            fflush(stdout);
            dg_client_wait(client, 100);
        } else if (event.type == DG_CLIENT_JOINED) {
            puts("{\"type\": \"joined\"}");
        } else if (event.type == DG_CLIENT_RESULT) {
            printf("{\"type\": \"result\", \"turn\": %d, \"score\": %d, \"compact\": %d}\n",
                   event.as.room.as.result.turn, event.as.room.as.result.play.score,
                   dg_client_picture(client) == DG_PICTURE_COMPACT);
        } else if (event.type == DG_CLIENT_ENDED) {
            printf("{\"type\": \"ended\", \"team_score\": %d, \"desyncs\": %d}\n",
                   event.as.room.as.ended.team_score, (int)dg_client_stats(client)->desyncs);
            return 0;
        } else if (event.type == DG_CLIENT_CLOSED || event.type == DG_CLIENT_REFUSED) {
            fprintf(stderr, "%s\n", event.as.error.message);
            return 1;
        }
    }
}

int main(int argc, char **argv) {
    struct dg_client_options options;
    if (argc != 4 || !dg_client_options_default(&options, DG_ABI_VERSION)) {
        fputs("usage: member CODE HOST:PORT SERVER_KEY\n", stderr);
        return 2;
    }
    options.server = argv[2];
    options.pins = argv[3];
    options.name = "Game";
    char problem[DG_CLIENT_TEXT_BYTES];
    struct dg_client *client = dg_client_open(&options, problem);
    if (!client) {
        fprintf(stderr, "%s\n", problem);
        return 2;
    }
    int status = dg_client_join(client, argv[1]) == DG_OK ? follow(client) : 2;
    dg_client_close(client);
    return status;
}
