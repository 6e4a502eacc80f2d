/* Asks for the rooms and a board at once, and prints the player's own row of the board.
 * Usage: own_rank HOST:PORT TICKET [json] */
#include <dinger/client.h>
#include <stdio.h>

int main(int argc, char **argv) {
    struct dg_client_options options;
    if (argc < 3 || !dg_client_options_default(&options, DG_ABI_VERSION)) return 2;
    options.server = argv[1];
    options.ticket = argv[2];
    options.json = argc > 3;
    struct dg_client *client = dg_client_open(&options, NULL);
    if (!client || dg_client_list(client) ||
        dg_client_find_board(client, &(struct dg_board_query){.around = true}))
        return 1;
    static struct dg_client_event event;
    while (event.type != DG_CLIENT_BOARD) {
        if (!dg_client_poll(client, &event)) dg_client_wait(client, 1000);
        if (event.type == DG_CLIENT_CLOSED || event.type == DG_CLIENT_REFUSED) return 1;
    }
    const struct dg_board_team *own = &event.as.board.teams[event.as.board.team_rank - 1];
    printf("%d %s %d\n", (int)own->rank, own->players[0].name, own->team_score);
    dg_client_close(client);
    return 0;
}
