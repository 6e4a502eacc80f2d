#include "tests/support/scripted_room.h"

#include "proto/messages.h"
#include "proto/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { TURN_MS = 5000, SNAPSHOT_BYTES = 600 };

static void begin_commit(struct scripted_room *room) {
    room->commit = (struct store_commit){.room_id = room->id,
                                         .is_public = room->is_public,
                                         .ranked = room->ranked,
                                         .load = room->load};
}

void scripted_record(struct scripted_room *room) {
    room->commit.snapshot = (const uint8_t *)&room->match;
    room->commit.snapshot_length = SNAPSHOT_BYTES;
    room->commit.snapshot_seq = room->match.seq;
}

static void emit(struct scripted_room *room, struct dg_event *event) {
    event->seq = room->match.seq + 1;
    event->at_ms = room->now_ms;
    dg_match_apply(&room->match, event);
    struct dg_buffer out = DG_BUFFER_ON(room->bytes);
    dg_event_write(event, DG_DIALECT_BINARY, &out);
    begin_commit(room);
    room->commit.event_count = 1;
    room->commit.events[0] =
        (struct store_event){event->seq, event->at_ms, 1, out.bytes, out.length};
    if (event->type != DG_EVENT_RESULT) {
        scripted_record(room);
    } else if (!room->gives_no_credit) {
        room->commit.credit = credit_of_result(&event->as.result);
        room->commit.team_score = event->as.result.team_score;
    }
}

static struct dg_next next_turn(struct scripted_room *room, const struct dg_team *team) {
    int32_t turn = ++room->turns_made;
    return (struct dg_next){.due = true,
                            .turn = turn,
                            .player = team->players[turn % team->count].id,
                            .seed = (uint64_t)room->id * 100003 + (uint64_t)turn};
}

static void emit_roster(struct scripted_room *room, const struct dg_team *team) {
    struct dg_event event = {.type = DG_EVENT_ROSTER};
    event.as.roster = (struct dg_roster){.strikes = room->match.count.strikes, .team = *team};
    event.as.roster.has_next = room->match.phase == DG_PHASE_PLAYING;
    if (event.as.roster.has_next) event.as.roster.next = next_turn(room, team);
    emit(room, &event);
}

void scripted_join(struct scripted_room *room, const char *name, const char *account) {
    struct dg_team team = room->match.team;
    struct dg_player *player = &team.players[team.count++];
    *player = (struct dg_player){.id = ++room->players_made, .connected = true};
    DG_TEXT_COPY(player->name, name);
    emit_roster(room, &team);
    if (!account) return;
    room->commit.account_player = player->id;
    DG_TEXT_COPY(room->commit.account, account);
}

void scripted_leave(struct scripted_room *room, int32_t player_id) {
    struct dg_team team = room->match.team;
    int32_t seat = dg_team_find(&team, player_id);
    team.players[seat] = team.players[--team.count];
    emit_roster(room, &team);
}

void scripted_start(struct scripted_room *room) {
    struct dg_event event = {.type = DG_EVENT_STARTED};
    struct dg_started *started = &event.as.started;
    *started = (struct dg_started){.team = room->match.team, .setup = *room->setup};
    /* Scattered, as random ids are. */
    uint64_t number = (uint64_t)room->id << 20 | (uint64_t)++room->matches_made;
    snprintf(started->match, sizeof started->match, "%016" PRIx64 "%016" PRIx64,
             number * UINT64_C(0x9e3779b97f4a7c15), number);
    for (int32_t seat = 0; seat < started->team.count; seat++) {
        struct dg_player *player = &started->team.players[seat];
        player->score = player->turns = player->successes = 0;
        player->longest_ft = 0;
    }
    started->next = next_turn(room, &started->team);
    emit(room, &event);
}

void scripted_play(const struct dg_setup *setup, uint64_t seed, struct dg_play *play) {
    static struct dg_flight flight;
    union dg_input input;
    dg_game(setup->game)->bot_input(setup, seed, &input);
    dg_game(setup->game)->play(setup, &(struct dg_traits){0}, &input, seed, play, &flight);
}

void scripted_result(struct scripted_room *room, const struct dg_play *play) {
    struct dg_event event;
    event.type = DG_EVENT_RESULT;
    event.as.result = (struct dg_result){
        .game = room->setup->game,
        .sim_version = DG_SIM_VERSION,
        .turn = room->match.next.turn,
        .player = room->match.next.player,
        .team_score = room->match.team_score + play->score,
        .count = room->match.count,
        .next = next_turn(room, &room->match.team),
        .play = *play,
    };
    dg_game(room->setup->game)->count(&event.as.result.count, play->outcome);
    room->now_ms += TURN_MS;
    emit(room, &event);
}

void scripted_turn(struct scripted_room *room) {
    struct dg_play play;
    scripted_play(room->setup, room->match.next.seed, &play);
    scripted_result(room, &play);
}

void scripted_end(struct scripted_room *room) {
    struct dg_event event = {.type = DG_EVENT_ENDED};
    event.as.ended = (struct dg_ended){
        .reason = DG_END_TURNS, .team_score = room->match.team_score, .team = room->match.team};
    DG_TEXT_COPY(event.as.ended.match, room->match.id);
    emit(room, &event);
}

void scripted_close(struct scripted_room *room) {
    begin_commit(room);
    room->commit.closes = true;
}
