/* Who is in a room. Every change is drafted on a copy of the roster, which is then settled: the
 * host and the turn pass on if their holder is no longer there. */
#include "proto/text.h"
#include "server/rules/turns.h"

/* A turn's end is noticed this late only if the server or its disk stood still. */
enum { STALL_MS = 1000 };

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

static bool is_connected(const struct dg_team *team, int32_t player) {
    int32_t seat = dg_team_find(team, player);
    return seat >= 0 && team->players[seat].connected;
}

static void settle_host(struct dg_roster *roster) {
    const struct dg_team *team = &roster->team;
    if (is_connected(team, roster->host)) return;
    int32_t heir = turn_player_after(team, 0);
    if (heir || dg_team_find(team, roster->host) < 0) {
        roster->host = heir ? heir : team->count ? team->players[0].id : 0;
    }
}

static bool turn_was_interrupted(const struct room_state *room, const struct room_view *view) {
    return view->turn_interrupted || view->heard_ms - STALL_MS > rules_deadline_ms(room, view);
}

static void settle_turn(const struct room_state *room, const struct room_view *view,
                        struct dg_roster *roster) {
    const struct dg_match *match = &room->match;
    bool stays = is_connected(&roster->team, room->batter);
    if (stays && match->next.due && !turn_was_interrupted(room, view)) return;
    int32_t batter = stays ? room->batter : turn_player_after(&roster->team, room->batter);
    roster->has_next = batter || match->next.due;
    if (!batter) return;

    /* A ball in the air is still shown to its end. The same batter keeps the turn's number, so a
     * swing that went unanswered can be sent again. */
    int64_t elapsed_ms = view->now_ms > match->at_ms ? view->now_ms - match->at_ms : 0;
    int64_t wait_ms = match->next.opens_in_ms - elapsed_ms;
    roster->next = turn_open(room, &room->setup->rules.room, room->last_turn + !stays, batter,
                             wait_ms > 0 ? (int32_t)wait_ms : 0);
    if (!stays) roster->strikes = 0;
}

static enum dg_error settle(const struct room_state *room, const struct room_view *view,
                            struct decision *decision) {
    struct dg_roster *roster = &decision->events[0].as.roster;
    bool playing = room->match.phase == DG_PHASE_PLAYING;
    settle_host(roster);
    if (playing) settle_turn(room, view, roster);
    decision->closes = roster->team.count == 0;
    if (decision->closes && playing) decision_end_match(decision, room, view, DG_END_ABANDONED);
    return DG_OK;
}

static bool counts_as_connected(enum attendance attendance) {
    return attendance == ATTENDANCE_PRESENT || attendance == ATTENDANCE_AWAITED;
}

static bool roster_is_stale(const struct room_state *room, const struct room_view *view) {
    const struct dg_team *team = &room->match.team;
    for (int32_t seat = 0; seat < team->count; seat++) {
        if (view->seats[seat] == ATTENDANCE_GONE) return true;
        if (team->players[seat].ready != view->ready[seat]) return true;
        if (team->players[seat].connected != counts_as_connected(view->seats[seat])) return true;
    }
    return room->match.next.due && turn_was_interrupted(room, view);
}

void rules_review(const struct room_state *room, const struct room_view *view,
                  struct decision *decision) {
    if (roster_is_stale(room, view)) {
        struct dg_team *team = &draft_roster(room, view, decision)->team;
        for (int32_t seat = team->count - 1; seat >= 0; seat--) {
            team->players[seat].connected = counts_as_connected(view->seats[seat]);
            team->players[seat].ready = view->ready[seat];
            if (view->seats[seat] == ATTENDANCE_GONE) remove_seat(team, seat);
        }
        settle(room, view, decision);
    } else if (view->heard_ms >= rules_deadline_ms(room, view)) {
        turn_forfeit(room, view, decision);
    }
}

enum dg_error rules_admit(const struct room_state *room, const struct room_view *view,
                          const struct dg_applicant *applicant, struct decision *decision,
                          struct dg_problem *problem) {
    if (room->match.locked) return DG_ROOM_LOCKED;
    if (room->match.team.count >= room->setup->rules.room.seats) return DG_ROOM_FULL;
    struct dg_objection invalid;
    if (!dg_game(room->setup->game)->check_traits(room->setup, &applicant->traits, &invalid)) {
        dg_problem_from_validation_error(problem, &invalid);
        return DG_BAD_MESSAGE;
    }
    struct dg_team *team = &draft_roster(room, view, decision)->team;
    struct dg_player *player = &team->players[team->count++];
    *player = (struct dg_player){
        .id = room->last_player_id + 1, .connected = true, .traits = applicant->traits};
    DG_TEXT_COPY(player->name, applicant->name);
    DG_TEXT_COPY(player->data, applicant->data);
    return settle(room, view, decision);
}

enum dg_error rules_lock(const struct room_state *room, const struct room_view *view,
                         int32_t player, bool locked, struct decision *decision) {
    if (player != room->match.host) return DG_NOT_HOST;
    if (locked == room->match.locked) return DG_OK;
    draft_roster(room, view, decision)->locked = locked;
    return settle(room, view, decision);
}

enum dg_error rules_kick(const struct room_state *room, const struct room_view *view,
                         int32_t player, int32_t target, struct decision *decision) {
    if (player && player != room->match.host) return DG_NOT_HOST;
    int32_t seat = dg_team_find(&room->match.team, target);
    if (seat < 0) return DG_NO_SUCH_PLAYER;
    remove_seat(&draft_roster(room, view, decision)->team, seat);
    return settle(room, view, decision);
}

void rules_close(const struct room_state *room, const struct room_view *view,
                 struct decision *decision) {
    decision->closes = true;
    if (room->match.phase == DG_PHASE_PLAYING) {
        decision_end_match(decision, room, view, DG_END_CLOSED);
    }
}
