#include "server/room/command.h"

#include "proto/text.h"
#include "server/base/assertion.h"

#include <sodium.h>

enum dg_error command_check_disk(struct store *store, struct dg_problem *problem) {
    enum store_health health = store_health(store);
    if (health == STORE_HEALTHY) return DG_OK;
    if (health == STORE_FAILING) return DG_STORAGE_FAILED;
    return dg_refuse(problem, DG_SERVER_FULL,
                     "The server is low on disk space, and only lets running matches finish.");
}

static enum dg_error check_space(const struct situation *room, const struct effects *effects,
                                 enum reserve reserve, struct dg_problem *problem) {
    enum dg_error code = command_check_disk(room->store, problem);
    return code == DG_OK ? quota_check(room->quota, effects->cause, reserve, problem) : code;
}

static enum dg_error admit(const struct command *command, const struct situation *room,
                           struct decision *decision, struct effects *effects,
                           struct dg_problem *problem) {
    struct seat *seat = command->seat;
    assert(seat);
    const struct seat *former = seat->account ? seat_of_account(room->seats, seat->account) : NULL;
    if (seat->claims && !rules_allow_claims(&room->state, seat->claims, problem))
        return DG_BAD_TICKET;
    effects->newcomer = seat;
    if (former) {
        effects->newcomer_player = former->player;
        return DG_OK;
    }
    enum dg_error code = rules_admit(&room->state, &room->view, &command->request,
                                     &command->identity, decision, problem);
    effects->newcomer_player = decision->admitted;
    /* One who comes and goes must leave something for those who have yet to come. */
    bool just_left = state_was_just_left_by(&room->state, &command->identity, room->view.now_ms);
    return code == DG_OK
               ? check_space(room, effects, just_left ? RESERVE_QUARTER : RESERVE_EIGHTH, problem)
               : code;
}

static enum dg_unranked why_unranked(const struct situation *room, const struct dg_setup *setup) {
    const struct dg_room_plan *plan = &room->info->plan;
    if (plan->load) return DG_UNRANKED_LOAD;
    bool has_board = room->state.terms->board[0];
    if (!plan->is_public && !plan->ranked && !has_board) return DG_UNRANKED_PRIVATE;
    if (!dg_game(setup->game)->server_judges(&setup->rules)) return DG_UNRANKED_CLIENT_JUDGED;
    if (!has_board && !catalog_is_standard(room->catalog, setup)) return DG_UNRANKED_RULES;
    return DG_UNRANKED_NONE;
}

/* A player whose ticket has expired unranks the match. If they are absent they give up their seat
 * instead, since the team could do nothing about it. */
static void check_tickets(const struct situation *room, struct match_plan *plan) {
    const struct dg_team *team = &room->state.match.team;
    int64_t now_s = runtime_unix_ms(room->runtime) / 1000;
    for (int32_t i = 0; i < team->count; i++) {
        int64_t expires_s = seat_of_player(room->seats, team->players[i].id)->ticket_expires_s;
        if (!expires_s || now_s < expires_s) continue;
        plan->is_left_out[i] = !team->players[i].connected;
        if (team->players[i].connected) plan->unranked = DG_UNRANKED_TICKET_EXPIRED;
    }
}

static enum dg_error choose_setup(const struct situation *room, const struct dg_choices *choices,
                                  struct dg_setup *setup, struct dg_problem *problem) {
    return catalog_choose(room->catalog, room->info->plan.game, choices,
                          &room->runtime->limits.rules_max, setup, problem);
}

/* Scores on a named board are compared, so a host may change nothing that bears on them. */
static enum dg_error check_board_setup(const struct situation *room, const struct dg_setup *setup,
                                       struct dg_problem *problem) {
    struct dg_setup stated;
    enum dg_error code = choose_setup(room, &room->state.terms->fixed, &stated, problem);
    if (code != DG_OK || catalog_scores_alike(&stated, setup)) return code;
    return dg_refuse(problem, DG_TERMS_FIXED,
                     "the organiser has fixed the park and the rules, for the room's board");
}

/* In a tournament that the backend has ranked, no host may choose rules that would unrank it. */
static enum dg_error rank(const struct situation *room, struct match_plan *plan,
                          struct dg_problem *problem) {
    const struct room_terms *terms = room->state.terms;
    enum dg_error code = terms->board[0] ? check_board_setup(room, &plan->setup, problem) : DG_OK;
    if (code != DG_OK) return code;
    bool is_tournament = terms->board[0] ||
                         (room->info->plan.ranked && (terms->has_seed || terms_keep_seats(terms)));
    struct dg_setup stated;
    plan->unranked = why_unranked(room, &plan->setup);
    if (is_tournament && plan->unranked == DG_UNRANKED_RULES &&
        choose_setup(room, &terms->fixed, &stated, problem) == DG_OK &&
        why_unranked(room, &stated) == DG_UNRANKED_NONE) {
        return dg_refuse(problem, DG_TERMS_FIXED,
                         "rules: the organiser has ranked this room, and these would unrank it");
    }
    if (plan->unranked == DG_UNRANKED_NONE) check_tickets(room, plan);
    /* Other rooms share the seed, and an unranked match must not give it away. */
    plan->is_sealed = plan->unranked == DG_UNRANKED_NONE || (is_tournament && terms->has_seed);
    return DG_OK;
}

/* A match takes the catalog as it is now, with all that the host has chosen so far. */
static enum dg_error start(const struct command *command, const struct situation *room,
                           struct decision *decision, struct effects *effects,
                           struct dg_problem *problem) {
    const struct dg_choices *asked = &command->request.as.start;
    struct match_plan plan = {.starter = command->seat ? command->seat->player : 0};
    enum dg_error code = rules_may_start(&room->state, plan.starter, problem);
    if (code == DG_OK) code = terms_check_choices(room->state.terms, asked, problem);
    if (code != DG_OK) return code;
    if (room->runtime->draining) return DG_DRAINING;

    effects->choices = room->info->plan.choices;
    if (*asked->park) DG_TEXT_COPY(effects->choices.park, asked->park);
    dg_rule_choices_merge(&effects->choices.rules, &asked->rules);
    code = choose_setup(room, &effects->choices, &plan.setup, problem);
    if (code == DG_OK) code = rank(room, &plan, problem);
    if (code == DG_OK) code = command_check_disk(room->store, problem);
    if (code == DG_OK)
        code = quota_check_match(room->quota, effects->cause, &plan.setup.rules.room, problem);
    if (code != DG_OK) return code;

    uint8_t secret[SECRET_BYTES];
    randombytes_buf(secret, sizeof secret);
    secret_format(secret, plan.id);
    return rules_start(&room->state, &room->view, &plan, decision, problem);
}

/* A match that starts by itself is paid for by a player who asked for it. */
static struct limiter *first_ready(const struct situation *room) {
    const struct dg_team *team = &room->state.match.team;
    for (const struct dg_player *player = team->players; player < team->players + team->count;
         player++) {
        if (player->ready && player->connected)
            return seat_of_player(room->seats, player->id)->limiter;
    }
    return NULL;
}

/* It leaves a quarter of the room's quota, so that trying on skins cannot keep anyone out. */
static enum dg_error set_data(const struct command *command, const struct situation *room,
                              struct decision *decision, struct effects *effects,
                              struct dg_problem *problem) {
    const struct seat *seat = command->seat;
    enum dg_error code =
        rules_set_data(&room->state, &room->view, seat->player, &command->request.as.set_data,
                       room->info->plan.data, seat_claims_data(seat), decision, problem);
    if (!decision->event_count) return code;
    const struct dg_roster *roster = &decision->events[0].as.roster;
    effects->has_room_data = roster->has_room_data;
    DG_TEXT_COPY(effects->room_data, roster->room_data);
    return check_space(room, effects, RESERVE_QUARTER, problem);
}

static enum dg_error decide_request(const struct command *command, const struct situation *room,
                                    struct decision *decision, struct effects *effects,
                                    struct dg_problem *problem) {
    const struct dg_request *request = &command->request;
    struct seat *seat = command->seat;
    if (request->type == DG_REQUEST_KICK) {
        return rules_kick(&room->state, &room->view, seat ? seat->player : 0,
                          request->as.kick_player, decision, problem);
    }
    assert(seat && seat->player);
    enum dg_error code = DG_OK;
    switch (request->type) {
    case DG_REQUEST_INPUT:
        return rules_play(&room->state, &room->view, seat->player, &request->as.input, decision,
                          problem);
    case DG_REQUEST_START:
        return start(command, room, decision, effects, problem);
    case DG_REQUEST_LOCK:
        code = rules_lock(&room->state, &room->view, seat->player, request->as.locked, decision);
        return decision->event_count ? check_space(room, effects, RESERVE_NONE, problem) : code;
    case DG_REQUEST_SET_DATA:
        return set_data(command, room, decision, effects, problem);
    case DG_REQUEST_READY:
        seat->wakes = state_is_idle(&room->state, seat->player);
        code = command_check_disk(room->store, problem);
        if (code != DG_OK) return seat->wakes ? DG_OK : code;
        seat->has_wish = true;
        seat->wants_ready = request->as.ready;
        return DG_OK;
    default:
        assert(request->type == DG_REQUEST_LEAVE);
        seat->farewell = DG_LEFT;
        return DG_OK;
    }
}

enum dg_error command_decide(const struct command *command, const struct situation *room,
                             struct decision *decision, struct effects *effects,
                             struct dg_problem *problem) {
    effects->cause = command->seat ? command->seat->limiter : NULL;
    if (command->kind == COMMAND_ADMIT) return admit(command, room, decision, effects, problem);
    if (command->kind == COMMAND_REQUEST)
        return decide_request(command, room, decision, effects, problem);
    if (command->kind == COMMAND_START) {
        if (!command->reply.done) effects->cause = first_ready(room);
        return start(command, room, decision, effects, problem);
    }
    if (command->kind == COMMAND_ERASE)
        rules_erase(&room->state, &room->view, command->erased_player, decision);
    if (command->kind == COMMAND_CLOSE) rules_close(&room->state, &room->view, decision);
    return DG_OK;
}
