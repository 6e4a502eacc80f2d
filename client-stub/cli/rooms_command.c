/* `dinger rooms`: a server's public rooms. */
#include "client-stub/cli/commands.h"
#include "client-stub/cli/connection.h"
#include "client-stub/cli/terminal.h"
#include "proto/json.h"
#include "proto/messages.h"

#include <stdlib.h>

static void print_json(const struct dg_client_room *room) {
    char bytes[2048];
    struct dg_buffer line = DG_BUFFER_ON(bytes);
    dg_json_write(&dg_listed_room_schema, room, 0, &line);
    printf("%.*s\n", (int)line.length, bytes);
}

static void print_row(const struct dg_client_room *room) {
    printf("%-12s%-9s%-14s %-9s%4d/%-3d%9d%8d  %s%s\n", room->watch_code, dg_game(room->game)->name,
           room->park, dg_phase_names[room->phase], room->players, room->seats, room->audience,
           room->team_score, room->id, room->locked ? " (locked)" : "");
}

static void print_rooms(const struct dg_client_rooms *rooms, bool json) {
    if (!json && rooms->count)
        puts("WATCH CODE  GAME     PARK           PHASE     PLAYERS AUDIENCE   SCORE  ROOM");
    for (int32_t i = 0; i < rooms->count; i++) (json ? print_json : print_row)(&rooms->rooms[i]);
    if (!rooms->count) terminal_fail(0, "no room is public; `dinger play --quick` opens one");
    if (rooms->total > rooms->count)
        terminal_fail(0, "these are %d of %d public rooms", rooms->count, rooms->total);
    if (rooms->nodes_silent)
        terminal_fail(0, "%d of the cluster's nodes did not answer", rooms->nodes_silent);
}

int rooms_command(int argc, char **argv) {
    static struct connection connection;
    bool json = false;
    const struct option_spec options[] = {
        CONNECTION_OPTIONS(connection),
        {"--json", NULL, "print each room as a line of JSON", .flag = &json},
        {0}};
    const char *about = "Lists a server's public rooms. `dinger play --room ROOM` takes a seat.";
    options_parse(&(struct command_spec){"rooms [options]", about, options}, argc, argv);

    struct dg_client_options client_options;
    dg_client_options_default(&client_options, DG_ABI_VERSION);
    connection_trust(&connection, &client_options);
    struct dg_client *client = connection_open(&client_options);
    connection_require(client, dg_client_list(client));
    struct dg_client_event event = {0};
    while (event.type != DG_CLIENT_ROOMS && event.type != DG_CLIENT_CLOSED &&
           event.type != DG_CLIENT_REFUSED)
        if (!dg_client_poll(client, &event)) dg_client_wait(client, 1000);
    dg_client_close(client);
    if (event.type != DG_CLIENT_ROOMS) return connection_explain(&connection, &event.as.error);
    print_rooms(&event.as.rooms, json);
    return EXIT_SUCCESS;
}
