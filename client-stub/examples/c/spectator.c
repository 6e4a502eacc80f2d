/* Follows a match, flying each ball again on this machine, and prints what happens.
 *
 *     cc spectator.c $(pkg-config --cflags --libs dinger) -o spectator
 *     ./spectator WATCH_CODE [HOST:PORT [SERVER_KEY]] */
#include <dinger/client.h>

#include <stdio.h>

static void print_result(const struct dg_client *client, const struct dg_result *result) {
    printf("Turn %d scores %d", result->turn, result->play.score);
    struct dg_vec3 ball;
    if (dg_client_ball_at(client, 1.0, &ball)) {
        bool flown_here = dg_client_picture(client) == DG_PICTURE_SIMULATED;
        printf(", %.1f m high after a second (%s)", ball.y,
               flown_here ? "flown here" : "the server's path");
    }
    putchar('\n');
}

/* Returns the exit status. A game would poll once a frame, and not wait. */
static int follow(struct dg_client *client) {
    static struct dg_client_event event;
    for (;;) {
        if (!dg_client_poll(client, &event)) {
            fflush(stdout);
            dg_client_wait(client, 1000);
        } else if (event.type == DG_CLIENT_JOINED) {
            printf("Watching at %s\n", dg_client_setup(client)->place.name);
        } else if (event.type == DG_CLIENT_RESULT) {
            print_result(client, &event.as.room.as.result);
        } else if (event.type == DG_CLIENT_ENDED) {
            printf("Final score: %d, desyncs: %d\n", event.as.room.as.ended.team_score,
                   (int)dg_client_stats(client)->desyncs);
            return 0;
        } else if (event.type == DG_CLIENT_CLOSED) {
            fprintf(stderr, "%s\n", event.as.error.message);
            return 1;
        }
    }
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fputs("usage: spectator WATCH_CODE [HOST:PORT [SERVER_KEY]]\n", stderr);
        return 2;
    }
    struct dg_client_options options;
    if (!dg_client_options_default(&options, DG_ABI_VERSION)) {
        fputs("libdinger is not the version that this was compiled for\n", stderr);
        return 1;
    }
    if (argc > 2) options.server = argv[2];
    if (argc > 3) options.pins = argv[3];

    char problem[DG_CLIENT_TEXT_BYTES];
    struct dg_client *client = dg_client_open(&options, problem);
    int status = 2;
    if (client && dg_client_join(client, argv[1]) == DG_OK) {
        status = follow(client);
    } else {
        fprintf(stderr, "%s\n", client ? dg_client_problem(client) : problem);
    }
    dg_client_close(client);
    return status;
}
