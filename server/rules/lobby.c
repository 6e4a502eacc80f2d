/* Who is in a room. Every change is drafted on a copy of the roster, which is then settled: the
 * host and the turn pass on if their holder is no longer there. */
#include "proto/text.h"
#include "server/base/accounts.h"
#include "server/base/timers.h"
#include "server/rules/turns.h"

#include <string.h>

enum {
    /* A turn's end is noticed this late only if the server or its disk stood still. */
    STALL_MS = 1000,
    /* A public lobby waits this long for its host once all the others are ready. */
    ALL_READY_MS = 30000,
    /* It waits this long once any of them is, since a guest can be as idle as a host. */
    SOME_READY_MS = 120000,
};

static struct dg_roster *draft_roster(const struct room_state *room, const struct room_view *view,
                                      struct decision *decision) {
    const struct dg_match *match = &room->match;
    struct dg_roster *roster = &decision_add(decision, room, view, DG_EVENT_ROSTER)->as.roster;
    *roster = (struct dg_roster){
        .host = match->host, .locked = match->locked, .strikes = match->count.strikes};
    dg_team_copy(&roster->team, &match->team);
    return roster;
}

static void remove_seat(struct dg_team *team, int32_t seat) {
    team->count--;
    for (; seat < team->count; seat++) team->players[seat] = team->players[seat + 1];
}

/* The host is whoever came first of those who are here, so the role returns when they do. A host
 * whom the backend named has no stand-in. */
static void settle_host(const struct room_state *room, struct dg_roster *roster) {
    const struct dg_team *team = &roster->team;
    if (dg_team_find(team, roster->host) < 0) roster->host = 0;
    if (room->terms->host) return;
    if (!roster->host && team->count) roster->host = team->players[0].id;
    for (int32_t seat = team->count - 1; seat >= 0; seat--) {
        if (team->players[seat].connected) roster->host = team->players[seat].id;
    }
}

/* How long a lobby with this team may wait for its host, or 0 if there is no limit. */
static int32_t patience_ms(const struct room_state *room, const struct room_view *view,
                           const struct dg_team *team, int32_t host) {
    if (!view->is_public || room->match.phase == DG_PHASE_PLAYING || room->terms->account_count)
        return 0;
    int32_t ready = 0, unready = 0;
    for (const struct dg_player *player = team->players; player < team->players + team->count;
         player++) {
        if (player->id == host || !player->connected || player->idle) continue;
        ready += player->ready;
        unready += !player->ready;
    }
    return !ready ? 0 : unready ? SOME_READY_MS : ALL_READY_MS;
}

/* A countdown can be stopped or cut short, but a newcomer does not put it back. */
static void settle_countdown(const struct room_state *room, const struct room_view *view,
                             struct dg_roster *roster) {
    int64_t wait_ms = patience_ms(room, view, &roster->team, roster->host);
    if (!wait_ms) return;
    int64_t left_ms = latest(rules_start_ms(room), view->now_ms) - view->now_ms;
    roster->countdown = (struct dg_countdown){true, (int32_t)earliest(wait_ms, left_ms)};
}

int64_t rules_start_ms(const struct room_state *room) {
    const struct dg_match *match = &room->match;
    return match->countdown.running ? match->at_ms + match->countdown.starts_in_ms : INT64_MAX;
}

static bool turn_was_interrupted(const struct room_state *room, const struct room_view *view) {
    return view->turn_interrupted || view->heard_ms - STALL_MS > rules_deadline_ms(room, view);
}

static void settle_turn(const struct room_state *room, const struct room_view *view,
                        struct decision *decision) {
    struct dg_roster *roster = &decision->events[0].as.roster;
    const struct dg_match *match = &room->match;
    /* Whoever this roster admits or wakes may be the one to bat. */
    struct room_state after = *room;
    decision_apply(decision, &after);
    state_apply(&after, &decision->events[0]);
    int32_t batter = turn_batter(&after, &roster->team, room->batter, true);
    bool stays = batter == room->batter;
    if (stays && match->next.due && !turn_was_interrupted(room, view)) return;
    roster->has_next = batter || match->next.due;
    if (!batter) return;

    /* A ball in the air is still shown to its end. The same batter keeps the turn's number, so a
     * swing that went unanswered can be sent again. */
    int64_t elapsed_ms = view->now_ms > match->at_ms ? view->now_ms - match->at_ms : 0;
    int64_t wait_ms = match->next.opens_in_ms - elapsed_ms;
    roster->next = turn_open(&after, room->last_turn + !stays, batter, (int32_t)latest(wait_ms, 0));
    /* A turn that was opened under storage format 1 drew its seed another way. */
    if (stays && match->next.due) roster->next.seed = match->next.seed;
    roster->strikes = state_participant(&after, batter)->strikes;
}

static enum dg_error settle(const struct room_state *room, const struct room_view *view,
                            struct decision *decision) {
    struct dg_roster *roster = &decision->events[0].as.roster;
    bool playing = room->match.phase == DG_PHASE_PLAYING, is_empty = roster->team.count == 0;
    settle_host(room, roster);
    settle_countdown(room, view, roster);
    if (playing) settle_turn(room, view, decision);
    decision->closes = is_empty && !terms_keep_seats(room->terms) && !room->terms->matches_max;
    if (is_empty && playing) decision_end_match(decision, room, view, DG_END_ABANDONED);
    return DG_OK;
}

static bool roster_is_stale(const struct room_state *room, const struct room_view *view) {
    const struct dg_team *team = &room->match.team;
    for (int32_t seat = 0; seat < team->count; seat++) {
        if (view->seats[seat] == ATTENDANCE_GONE || view->claims[seat]) return true;
        if (team->players[seat].ready != view->ready[seat]) return true;
        if (team->players[seat].idle != view->idle[seat]) return true;
        if (team->players[seat].connected != attendance_is_connected(view->seats[seat]))
            return true;
    }
    if (!patience_ms(room, view, team, room->match.host) == room->match.countdown.running)
        return true;
    return room->match.next.due && turn_was_interrupted(room, view);
}

void rules_review(const struct room_state *room, const struct room_view *view,
                  struct decision *decision) {
    if (roster_is_stale(room, view)) {
        struct dg_team *team = &draft_roster(room, view, decision)->team;
        for (int32_t seat = team->count - 1; seat >= 0; seat--) {
            team->players[seat].connected = attendance_is_connected(view->seats[seat]);
            team->players[seat].ready = view->ready[seat];
            team->players[seat].idle = view->idle[seat];
            if (view->claims[seat]) {
                dg_player_claims_apply(view->claims[seat], team->players[seat].data,
                                       &team->players[seat].traits);
            }
            if (view->seats[seat] == ATTENDANCE_GONE) remove_seat(team, seat);
        }
        settle(room, view, decision);
    } else if (view->heard_ms >= rules_deadline_ms(room, view)) {
        turn_forfeit(room, view, decision);
    }
}

static int32_t empty_seats(const struct room_state *room) {
    return room->setup->rules.room.seats - room->match.team.count;
}

static int32_t empty_rows(const struct room_state *room) {
    return PARTICIPANTS_MAX - room->leaver_count - room->match.team.count;
}

static bool awaits_host(const struct room_state *room) {
    return room->terms->host && !room->match.host;
}

int32_t rules_free_seats(const struct room_state *room) {
    if (room->match.locked || room->terms->account_count) return 0;
    return (int32_t)latest(earliest(empty_seats(room), empty_rows(room)) - awaits_host(room), 0);
}

static enum dg_error check_standing(const struct room_state *room, const struct identity *identity,
                                    bool has_code, struct dg_problem *problem) {
    /* An address may be a whole household's, so it does not keep out someone who has the code. */
    if ((identity->has_account || !has_code) && state_has_kicked(room, identity)) return DG_KICKED;
    bool is_kept = terms_keep_seat_for(room->terms, identity->person);
    if (room->terms->account_count && !is_kept)
        return dg_refuse(problem, DG_ROOM_LOCKED, "This room's seats are kept for other accounts.");
    if (room->match.locked && !is_kept && identity->person != room->maker) return DG_ROOM_LOCKED;
    int32_t kept_for_host = !is_kept && awaits_host(room);
    if (empty_seats(room) <= kept_for_host) return DG_ROOM_FULL;
    if (empty_rows(room) > kept_for_host || state_leaver(room, state_player_for(room, identity)))
        return DG_OK;
    return dg_refuse(problem, DG_ROOM_FULL,
                     "%d people have played in this match. Join when it ends.", PARTICIPANTS_MAX);
}

static bool has_namesake(const struct dg_player *player, const struct dg_player *others,
                         int32_t count) {
    for (int32_t i = 0; i < count; i++) {
        if (others[i].id != player->id && names_look_alike(player, &others[i])) return true;
    }
    return false;
}

/* One who left this match has their figures back. */
static struct dg_player make_player(const struct room_state *room, int32_t id,
                                    const struct dg_applicant *applicant) {
    const struct dg_player *before = state_leaver(room, id);
    struct dg_player player = before ? *before : (struct dg_player){.id = id};
    player.connected = true;
    player.ready = player.idle = false;
    player.traits = applicant->traits;
    DG_TEXT_COPY(player.name, applicant->name);
    DG_TEXT_COPY(player.data, applicant->data);
    while (has_namesake(&player, room->match.team.players, room->match.team.count) ||
           has_namesake(&player, room->leavers, room->leaver_count)) {
        player.namesake = player.namesake ? player.namesake + 1 : 2;
    }
    return player;
}

enum dg_error rules_admit(const struct room_state *room, const struct room_view *view,
                          const struct dg_request *request, const struct identity *identity,
                          struct decision *decision, struct dg_problem *problem) {
    const struct dg_applicant *applicant = &request->as.join.applicant;
    enum dg_error code = check_standing(room, identity, request->type == DG_REQUEST_JOIN, problem);
    if (code != DG_OK) return code;
    struct dg_objection invalid;
    if (!dg_game(room->setup->game)->check_traits(room->setup, &applicant->traits, &invalid)) {
        dg_problem_from_validation_error(problem, &invalid);
        return DG_BAD_MESSAGE;
    }
    int32_t id = decision->admitted = state_player_for(room, identity);
    decision->identity = *identity;
    struct dg_roster *roster = draft_roster(room, view, decision);
    struct dg_player *players = roster->team.players;
    int32_t seat = roster->team.count++;
    for (; seat > 0 && players[seat - 1].id > id; seat--) players[seat] = players[seat - 1];
    players[seat] = make_player(room, id, applicant);
    if (identity->person == room->terms->host) roster->host = id;
    return settle(room, view, decision);
}

enum dg_error rules_lock(const struct room_state *room, const struct room_view *view,
                         int32_t player, bool locked, struct decision *decision) {
    if (player != room->match.host) return DG_NOT_HOST;
    if (locked == room->match.locked) return DG_OK;
    draft_roster(room, view, decision)->locked = locked;
    return settle(room, view, decision);
}

bool rules_allow_claims(const struct room_state *room, const struct dg_player_claims *claims,
                        struct dg_problem *problem) {
    struct dg_traits traits = {.batter_curve = claims->has_batter_curve ? claims->batter_curve : 1};
    struct dg_objection invalid;
    if (dg_game(room->setup->game)->check_traits(room->setup, &traits, &invalid)) return true;
    dg_problem_from_validation_error(problem, &invalid);
    return dg_problem_in_source(problem, "ticket");
}

bool rules_player_fits(const struct dg_player *player, const struct dg_player_claims *claims) {
    return (!claims->has_data || !strcmp(player->data, claims->data)) &&
           (!claims->has_batter_curve || player->traits.batter_curve == claims->batter_curve);
}

/* Repeating what is so is never refused, so a game may send its choice again after any break. */
enum dg_error rules_set_data(const struct room_state *room, const struct room_view *view,
                             int32_t player, const struct dg_data_change *asked,
                             const char *room_data, bool data_is_claimed, struct decision *decision,
                             struct dg_problem *problem) {
    int32_t seat = dg_team_find(&room->match.team, player);
    bool changes_own =
        asked->has_data && strcmp(asked->data, room->match.team.players[seat].data) != 0;
    bool changes_room = asked->has_room_data && strcmp(asked->room_data, room_data) != 0;
    if (!changes_own && !changes_room) return DG_OK;
    if (changes_room && player != room->match.host) return DG_NOT_HOST;
    if (changes_room && room->terms->fixes_data)
        return dg_refuse(problem, DG_TERMS_FIXED, "room_data: the organiser has fixed it");
    if (changes_own && data_is_claimed)
        return dg_refuse(problem, DG_TERMS_FIXED, "data: your ticket has fixed it");
    if (room->match.phase == DG_PHASE_PLAYING)
        return dg_refuse(problem, DG_WRONG_PHASE,
                         "Data can be changed only while no match is running.");
    struct dg_roster *roster = draft_roster(room, view, decision);
    if (changes_own) DG_TEXT_COPY(roster->team.players[seat].data, asked->data);
    if (changes_room) DG_TEXT_COPY(roster->room_data, asked->room_data);
    roster->has_room_data = changes_room;
    return settle(room, view, decision);
}

enum dg_error rules_kick(const struct room_state *room, const struct room_view *view,
                         int32_t player, int32_t target, struct decision *decision,
                         struct dg_problem *problem) {
    if (player && player != room->match.host) return DG_NOT_HOST;
    int32_t seat = dg_team_find(&room->match.team, target);
    if (seat < 0) return DG_NO_SUCH_PLAYER;
    if (player && room->terms->account_count)
        return dg_refuse(problem, DG_TERMS_FIXED, "The organiser keeps that player's seat.");
    if (player > target && !room->terms->host)
        return dg_refuse(problem, DG_NOT_HOST,
                         "You only stand in for that player, who is host when they return.");
    decision->kicked = target;
    remove_seat(&draft_roster(room, view, decision)->team, seat);
    return settle(room, view, decision);
}

void rules_erase(const struct room_state *room, const struct room_view *view, int32_t player,
                 struct decision *decision) {
    decision->erased = player;
    int32_t seat = dg_team_find(&room->match.team, player);
    if (seat < 0) return;
    remove_seat(&draft_roster(room, view, decision)->team, seat);
    settle(room, view, decision);
    for (int32_t i = 0; i < decision->event_count; i++)
        event_erase_player(&decision->events[i], player);
}

void rules_close(const struct room_state *room, const struct room_view *view,
                 struct decision *decision) {
    decision->closes = true;
    if (room->match.phase == DG_PHASE_PLAYING) {
        decision_end_match(decision, room, view, DG_END_CLOSED);
    }
}
