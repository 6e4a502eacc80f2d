/* Makes up one room's events from a seed, and prints each with the `joined` message that the C fold
 * gives after it. The output is JSON Lines, and the first line has no event. */
#include "dinger/sim.h"
#include "proto/messages.h"
#include "shared/random.h"

#include <stdio.h>
#include <stdlib.h>

enum { EVENTS = 120, SEATS = 4 };

struct room {
    uint64_t random;
    int32_t last_player;
    struct dg_snapshot state;
};

static int32_t draw(struct room *room, int32_t choices) {
    return (int32_t)(dg_random_word(&room->random) % (uint64_t)choices);
}

static struct dg_next draw_turn(struct room *room, const struct dg_team *team, int32_t turn) {
    int32_t player = team->players[draw(room, team->count)].id;
    uint64_t seed = dg_random_word(&room->random);
    return (struct dg_next){true, turn, player, seed, 2000, 22000, .sealed = draw(room, 2)};
}

/* A player joins, leaves, or changes whether they are connected and ready. */
static void make_roster(struct room *room, struct dg_roster *roster) {
    const struct dg_match *match = &room->state.match;
    struct dg_team *team = &roster->team;
    *team = match->team;
    roster->strikes = match->count.strikes;
    int32_t change = draw(room, 3);
    if (team->count == 0 || (change == 0 && team->count < SEATS)) {
        struct dg_player *player = &team->players[team->count++];
        *player = (struct dg_player){.id = ++room->last_player, .connected = true};
        snprintf(player->name, sizeof player->name, "Player %d", (int)player->id);
        player->namesake = 2 * draw(room, 2);
    } else if (change == 1 && team->count > 1) {
        int32_t seat = draw(room, team->count--);
        for (; seat < team->count; seat++) team->players[seat] = team->players[seat + 1];
    } else {
        struct dg_player *player = &team->players[draw(room, team->count)];
        player->connected = draw(room, 2);
        player->ready = draw(room, 2);
        player->idle = draw(room, 2);
    }
    roster->host = team->players[0].id;
    roster->locked = draw(room, 2);
    if (match->phase != DG_PHASE_PLAYING && draw(room, 2))
        roster->countdown = (struct dg_countdown){true, 30000};
    bool batter_stays = dg_team_find(team, match->next.player) >= 0 && draw(room, 4);
    if (match->phase != DG_PHASE_PLAYING || batter_stays) return;
    roster->has_next = true;
    roster->strikes = 0;
    if (draw(room, 3)) roster->next = draw_turn(room, team, match->turns + 1);
}

static void make_started(struct room *room, struct dg_started *started) {
    const struct dg_match *match = &room->state.match;
    snprintf(started->match, sizeof started->match, "%032x", (unsigned)match->seq);
    dg_setup_default(&started->setup, draw(room, DG_GAME_COUNT));
    started->host = match->host;
    started->team = match->team;
    for (int32_t seat = 0; seat < match->team.count; seat++) {
        struct dg_player *player = &started->team.players[seat];
        player->score = player->turns = player->successes = 0;
        player->longest_ft = 0;
        player->ready = false;
    }
    started->next = draw_turn(room, &started->team, 1);
    room->state.setup = started->setup;
}

static void make_result(struct room *room, struct dg_result *result) {
    static struct dg_flight flight;
    const struct dg_match *match = &room->state.match;
    const struct dg_setup *setup = &room->state.setup;
    const struct dg_game *game = dg_game(setup->game);
    *result = (struct dg_result){.game = setup->game,
                                 .turn = match->next.turn,
                                 .player = match->next.player,
                                 .count = match->count,
                                 .timed_out = draw(room, 8) == 0,
                                 .play.outcome = game->forfeit_outcome};
    if (!result->timed_out) {
        union dg_input input;
        game->bot_input(setup, match->next.seed, &input);
        game->play(setup, &(struct dg_traits){0}, &input, match->next.seed, &result->play, &flight);
    }
    result->team_score = match->team_score + result->play.score;
    game->count(&result->count, result->play.outcome);
    result->next = draw_turn(room, &match->team, result->turn + 1);
}

/* Sometimes there are rows for players who have left, in `players` and beyond it. */
static void make_ended(struct room *room, struct dg_ended *ended) {
    const struct dg_match *match = &room->state.match;
    *ended = (struct dg_ended){.team_score = match->team_score, .team = match->team};
    for (int32_t row = draw(room, 3); row > 0; row--) {
        struct dg_team *rows = row == 1 ? &ended->team : &ended->overflow;
        rows->players[rows->count++] = (struct dg_player){
            .id = ++room->last_player, .name = "Leaver", .score = draw(room, 2000), .left = true};
    }
}

static void make_event(struct room *room, struct dg_event *event) {
    const struct dg_match *match = &room->state.match;
    *event = (struct dg_event){.seq = match->seq + 1, .at_ms = match->at_ms + draw(room, 5000)};
    if (match->team.count == 0 || draw(room, 3) == 0) {
        event->type = DG_EVENT_ROSTER;
        event->as.roster = (struct dg_roster){0};
        make_roster(room, &event->as.roster);
    } else if (match->phase != DG_PHASE_PLAYING) {
        event->type = DG_EVENT_STARTED;
        event->as.started = (struct dg_started){0};
        make_started(room, &event->as.started);
    } else if (match->next.due && draw(room, 15)) {
        event->type = DG_EVENT_RESULT;
        make_result(room, &event->as.result);
    } else {
        event->type = DG_EVENT_ENDED;
        make_ended(room, &event->as.ended);
    }
}

static void print_line(const struct room *room, const struct dg_event *event) {
    static uint8_t bytes[2 * DG_REPLY_JSON_BYTES_MAX];
    static struct dg_reply joined = {.type = DG_REPLY_JOINED};
    struct dg_buffer out = DG_BUFFER_ON(bytes);
    joined.as.joined.snapshot = room->state;
    dg_put_text(&out, "{\"joined\":");
    dg_reply_write(&joined, DG_DIALECT_JSON, &out);
    if (event) {
        dg_put_text(&out, ",\"event\":");
        dg_event_write(event, DG_DIALECT_JSON, &out);
    }
    printf("%.*s}\n", (int)out.length, (const char *)bytes);
}

int main(int argc, char **argv) {
    static struct room room;
    static struct dg_event event;
    if (argc != 2) {
        fputs("usage: write_room SEED\n", stderr);
        return 2;
    }
    room.random = strtoull(argv[1], NULL, 10);
    dg_setup_default(&room.state.setup, DG_GAME_DERBY);
    print_line(&room, NULL);
    for (int i = 0; i < EVENTS; i++) {
        make_event(&room, &event);
        if (!dg_match_apply(&room.state.match, &event)) return 1;
        print_line(&room, &event);
    }
    return 0;
}
