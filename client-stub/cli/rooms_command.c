/* `dinger rooms`: a server's public rooms. */
#include "client-stub/cli/commands.h"
#include "client-stub/cli/connection.h"
#include "client-stub/cli/terminal.h"
#include "proto/json.h"
#include "proto/messages.h"
#include "proto/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

static void print_json(const struct dg_client_room *room) {
    char bytes[2048];
    struct dg_buffer line = DG_BUFFER_ON(bytes);
    dg_json_write(&dg_listed_room_schema, room, 0, &line);
    printf("%.*s\n", (int)line.length, bytes);
}

static void print_row(const struct dg_client_room *room) {
    printf("%-12s%-9s%-14s %-9s%4d/%-3d%9d%8d  %s%s", room->watch_code, dg_game(room->game)->name,
           room->park, dg_phase_names[room->phase], room->players, room->seats, room->audience,
           room->team_score, room->id, room->locked ? " (locked)" : "");
    char tag[DG_TAG_BYTES];
    DG_TEXT_COPY(tag, room->tag);
    dg_text_make_printable(tag);
    printf("%s%s\n", *tag ? ", tag " : "", tag);
}

static void print_rooms(const struct dg_client_rooms *rooms, bool json) {
    if (!json && rooms->count)
        puts("WATCH CODE  GAME     PARK           PHASE     PLAYERS AUDIENCE   SCORE  ROOM");
    for (int32_t i = 0; i < rooms->count; i++) (json ? print_json : print_row)(&rooms->rooms[i]);
    if (!rooms->total) terminal_fail(0, "no such room is public; `dinger play --quick` opens one");
    if (rooms->more)
        terminal_fail(0, "these are %d of %d public rooms; --after %" PRId64 " gives the next page",
                      rooms->count, rooms->total, rooms->cursor);
    if (rooms->nodes_silent)
        terminal_fail(0, "%d of the cluster's nodes did not answer", rooms->nodes_silent);
}

static int64_t read_cursor(const char *text) {
    char *end;
    errno = 0;
    int64_t cursor = strtoll(text, &end, 10);
    if (errno || end == text || *end || cursor < 0)
        terminal_exit(EXIT_USAGE, "--after: \"%s\" is not the cursor of a page", text);
    return cursor;
}

int rooms_command(int argc, char **argv) {
    static struct connection connection;
    struct dg_room_query query = {0};
    const char *after = NULL;
    bool json = false, has_game = false;
    const struct option_spec options[] = {
        CONNECTION_OPTIONS(connection),
        {"--game", "NAME", "only rooms of this game", .choice = &query.game,
         .choices = room_options_games(), .given = &has_game},
        {"--park", "NAME", "only rooms in this park or field", .text = &query.park},
        {"--tag", "TAG", "only rooms in this pool", .text = &query.tag},
        {"--open", NULL, "only rooms with a seat to take", .flag = &query.open},
        {"--after", "CURSOR", "the page after this cursor", .text = &after},
        {"--json", NULL, "print each room as a line of JSON", .flag = &json},
        {0}};
    const char *about = "Lists a server's public rooms. `dinger play --room ROOM` takes a seat.";
    options_parse("rooms [options]", about, options, argc, argv);
    if (!has_game) query.game = DG_ANY_GAME;
    if (after) query.after = read_cursor(after);

    struct dg_client_options client_options;
    dg_client_options_default(&client_options, DG_ABI_VERSION);
    connection_trust(&connection, &client_options);
    struct dg_client *client = connection_open(&client_options);
    connection_require(client, dg_client_find_rooms(client, &query));
    struct dg_client_event event = {0};
    while (event.type != DG_CLIENT_ROOMS && event.type != DG_CLIENT_CLOSED &&
           event.type != DG_CLIENT_REFUSED)
        if (!dg_client_poll(client, &event)) dg_client_wait(client, 1000);
    dg_client_close(client);
    if (event.type != DG_CLIENT_ROOMS) return connection_explain(&connection, &event.as.error);
    print_rooms(&event.as.rooms, json);
    return EXIT_SUCCESS;
}
