/* `dinger bots`: team-mates who play at a person's pace, in a room of their own or in yours. */
#include "client-stub/cli/commands.h"
#include "client-stub/cli/commentary.h"
#include "client-stub/cli/connection.h"
#include "client-stub/cli/terminal.h"
#include "server/base/timers.h"

#include <poll.h>
#include <sodium.h>
#include <stdlib.h>
#include <time.h>

enum { GUEST_SEATS = 4, REMATCH_MS = 6000, RETRY_MS = 1000, BRISK_SHOW_MS = 500 };
enum { TICKET_RENEWAL_S = 86400 }; /* Well within the life of a bot's ticket. */

static const char *const names[DG_SEATS_MAX] = {
    "Slugger", "Lefty", "Rookie", "Moose",  "Sparky", "Duke",  "Dizzy", "Scooter",
    "Ace",     "Tank",  "Pepper", "Rocket", "Chief",  "Lucky", "Bear",  "Flash"};

struct bot {
    struct dg_client *client;
    int64_t act_at_ms; /* 0 while there is nothing to do. */
    time_t renew_at_s;
};

struct team {
    struct connection connection;
    struct dg_client_options client;
    struct dg_room_options room;
    struct dg_room_query query;
    bool quick;
    struct bot_tickets tickets;
    struct commentary commentary; /* Of what the first bot hears. */
    struct bot bots[DG_SEATS_MAX];
    const char *code, *command;
    int32_t count, opened, seated, think_ms, matches, matches_ended;
    int status;
};

static void add_bot(struct team *team) {
    struct dg_client_options options = team->client;
    char ticket[DG_TICKET_TEXT_BYTES];
    options.name = names[team->opened];
    bot_tickets_mint(&team->tickets, options.name, ticket);
    options.ticket = ticket;
    options.traits.bats = team->opened % 3 == 1 ? DG_BATS_LEFT : DG_BATS_RIGHT;
    struct dg_client *client = connection_open(&options);
    team->bots[team->opened++] = (struct bot){client, .renew_at_s = time(NULL) + TICKET_RENEWAL_S};
    connection_require(client, team->code    ? dg_client_join(client, team->code)
                               : team->quick ? dg_client_find_seat(client, &team->query)
                                             : dg_client_create_room(client, &team->room));
}

static void renew_ticket_if_due(const struct team *team, struct bot *bot) {
    if (!team->tickets.path || time(NULL) < bot->renew_at_s) return;
    char ticket[DG_TICKET_TEXT_BYTES];
    bot_tickets_mint(&team->tickets, names[bot - team->bots], ticket);
    connection_require(bot->client, dg_client_set_ticket(bot->client, ticket));
    bot->renew_at_s = time(NULL) + TICKET_RENEWAL_S;
}

static void on_seated(struct team *team, struct bot *bot) {
    if (!team->code) {
        team->code = dg_client_seat(bot->client)->code;
        connection_invite(&team->connection, dg_client_seat(bot->client), team->command, stdout);
    }
    /* One at a time, so that they bat in the order of their names. */
    if (++team->seated < team->count) add_bot(team);
}

static bool has_bot_as_host(const struct team *team, const struct dg_match *match) {
    for (const struct bot *bot = team->bots; bot < team->bots + team->seated; bot++)
        if (dg_client_seat(bot->client)->player == match->host) return true;
    return false;
}

static void hear(struct team *team, struct bot *bot, const struct dg_client_event *event) {
    bool is_first = bot == team->bots;
    if (event->type == DG_CLIENT_JOINED && bot - team->bots == team->seated) on_seated(team, bot);
    if (is_first) {
        team->commentary.printer.omits_countdown =
            has_bot_as_host(team, dg_client_match(bot->client));
        commentary_hear(&team->commentary, bot->client, event);
    }
    if (is_first && event->type == DG_CLIENT_ENDED) team->matches_ended++;
    bool between_matches = dg_client_match(bot->client)->phase != DG_PHASE_PLAYING;
    bool is_news = event->type == DG_CLIENT_JOINED || event->type == DG_CLIENT_ENDED;
    /* On any event, since an earlier `ready` may have been lost with a link. */
    bool is_idle = dg_client_player_is_idle(bot->client) && event->type != DG_CLIENT_REFUSED;
    if ((between_matches && is_news) || is_idle) dg_client_ready(bot->client, true);
    if (event->type != DG_CLIENT_CLOSED) return;
    commentary_advance(&team->commentary, INT64_MAX);
    int status = connection_explain(&team->connection, &event->as.error);
    if (bot - team->bots < team->seated) return; /* Kicked, say: the rest play on. */
    if (event->as.error.code == DG_ROOM_FULL && team->seated)
        team->count = team->seated;
    else
        team->status = status;
}

static bool has_played_enough(const struct team *team) {
    return team->matches && team->matches_ended >= team->matches;
}

/* Returns -1 if the bot has nothing to do. */
static int32_t wait_before_acting_ms(const struct team *team, const struct dg_client *client) {
    const struct dg_match *match = dg_client_match(client);
    struct dg_next turn;
    if (dg_client_state(client) != DG_STATE_JOINED || has_played_enough(team)) return -1;
    if (dg_client_my_turn(client) && dg_client_turn(client, &turn))
        return turn.opens_in_ms + team->think_ms;
    if (match->phase == DG_PHASE_PLAYING || match->host != dg_client_seat(client)->player ||
        team->seated < team->count)
        return -1;
    return match->phase == DG_PHASE_LOBBY ? team->think_ms : REMATCH_MS + team->think_ms;
}

static void act(const struct team *team, struct bot *bot, int64_t now_ms) {
    int32_t wait_ms = wait_before_acting_ms(team, bot->client);
    if (wait_ms < 0 || !bot->act_at_ms) bot->act_at_ms = wait_ms < 0 ? 0 : now_ms + wait_ms;
    if (!bot->act_at_ms || now_ms < bot->act_at_ms) return;
    if (!dg_client_my_turn(bot->client)) {
        dg_client_start(bot->client, NULL);
        bot->act_at_ms = now_ms + RETRY_MS;
        return;
    }
    const struct dg_setup *setup = dg_client_setup(bot->client);
    union dg_input input;
    dg_game(setup->game)->bot_input(setup, randombytes_random(), &input);
    dg_client_input(bot->client, &input, NULL);
    bot->act_at_ms = 0;
}

/* Returns false once no bot is left in the room. */
static bool wait_for_work(struct team *team, int64_t now_ms) {
    int64_t wait_ms = commentary_advance(&team->commentary, now_ms);
    struct pollfd sockets[DG_SEATS_MAX];
    nfds_t count = 0;
    for (const struct bot *bot = team->bots; bot < team->bots + team->opened; bot++) {
        if (dg_client_state(bot->client) == DG_STATE_IDLE) continue;
        sockets[count++] = (struct pollfd){(int)dg_client_descriptor(bot->client), POLLIN};
        wait_ms = earliest(wait_ms, dg_client_timeout_ms(bot->client));
        if (bot->act_at_ms) wait_ms = earliest(wait_ms, bot->act_at_ms - now_ms);
    }
    if (count) poll(sockets, count, wait_ms > 0 ? (int)wait_ms : 0);
    return count;
}

static void play(struct team *team) {
    struct dg_client_event event;
    add_bot(team);
    while (!terminal_interrupted() && team->status == EXIT_SUCCESS) {
        for (struct bot *bot = team->bots; bot < team->bots + team->opened; bot++) {
            while (dg_client_poll(bot->client, &event)) hear(team, bot, &event);
            renew_ticket_if_due(team, bot);
            act(team, bot, connection_now_ms());
        }
        if (has_played_enough(team) && !team->commentary.printer.holding) break;
        if (!wait_for_work(team, connection_now_ms()) && !team->status) team->status = EXIT_FAILURE;
    }
    commentary_advance(&team->commentary, INT64_MAX);
    while (team->opened) connection_leave(team->bots[--team->opened].client);
}

int bots_command(int argc, char **argv) {
    static struct team team = {.count = 3, .think_ms = 1000, .command = "dinger"};
    struct room_options room = {0};
    bool is_public = false, brisk = false;
    const struct option_spec options[] = {
        {"CODE", NULL, "a player code; without one the bots open a room", .text = &team.code},
        CONNECTION_OPTIONS(team.connection),
        BOT_TICKETS_OPTION(team.tickets),
        {"--count", "N", "bots", .integer = &team.count, .min = 1, .max = DG_SEATS_MAX},
        {"--matches", "N", "leave after this many", .integer = &team.matches, .min = 1,
         .max = INT32_MAX},
        {"--think-ms", "N", "that a bot takes over its turn", .integer = &team.think_ms,
         .max = 600000},
        ROOM_OPTIONS(room),
        {"--public", NULL, "list a new room", .flag = &is_public},
        {"--quick", NULL, "join any public room with seats for them all", .flag = &team.quick},
        {"--brisk", NULL, "in a new room, do not wait for each ball to land", .flag = &brisk},
        {"--command", "PATH", "how the invitation spells this command", .text = &team.command},
        {0}};
    const char *about =
        "Seats bots in a room and shows their match. A bot that is the host starts\n"
        "each match and rematch.";
    options_parse("bots [CODE] [options]", about, options, argc, argv);

    bot_tickets_read(&team.tickets);
    room_options_apply(&room, &team.room);
    team.query = room_options_query(&room, team.count);
    team.room.is_public = is_public;
    team.room.rules.seats = (int32_t)earliest(team.count + GUEST_SEATS, DG_SEATS_MAX);
    if (brisk) team.room.rules.show_ms = BRISK_SHOW_MS;
    dg_client_options_default(&team.client, DG_ABI_VERSION);
    connection_trust(&team.connection, &team.client);
    team.commentary.printer = (struct printer){stdout, terminal_is_live(stdout)};
    terminal_catch_interrupts();
    play(&team);
    return team.status;
}
