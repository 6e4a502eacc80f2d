/* Asks libdinger for a board at each line of its input, and prints how many teams that has.
 * Usage: ask_boards HOST:PORT TICKET */
#include <dinger/client.h>

#include <stdio.h>
#include <stdlib.h>

static bool ask(struct dg_client *client) {
    static struct dg_client_event event;
    if (dg_client_find_board(client, &(struct dg_board_query){0}) != DG_OK) return false;
    for (;;) {
        if (!dg_client_poll(client, &event)) {
            dg_client_wait(client, 1000);
        } else if (event.type == DG_CLIENT_BOARD) {
            return printf("%d\n", (int)event.as.board.team_total) > 0 && !fflush(stdout);
        } else if (event.type == DG_CLIENT_CLOSED || event.type == DG_CLIENT_REFUSED) {
            return false;
        }
    }
}

int main(int argc, char **argv) {
    struct dg_client_options options;
    if (argc != 3 || !dg_client_options_default(&options, DG_ABI_VERSION)) return EXIT_FAILURE;
    options.server = argv[1];
    options.ticket = argv[2];
    struct dg_client *client = dg_client_open(&options, NULL);
    bool is_well = client != NULL;
    while (is_well && getchar() != EOF) is_well = ask(client);
    dg_client_close(client);
    return is_well ? EXIT_SUCCESS : EXIT_FAILURE;
}
