#include "server/room/command.h"

#include "proto/text.h"
#include "server/base/assertion.h"

#include <sodium.h>

enum dg_error command_check_disk(struct store *store, struct dg_problem *problem) {
    enum store_health health = store_health(store);
    if (health == STORE_HEALTHY) return DG_OK;
    if (health == STORE_FAILING) return DG_STORAGE_FAILED;
    dg_problem_set(problem,
                   "The server is low on disk space, and only lets running matches finish.");
    return DG_SERVER_FULL;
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
    const struct seat *former = seat->account ? seat_of_account(room->seats, seat->account) : NULL;
    effects->newcomer = seat;
    effects->newcomer_player = former ? former->player : room->state.last_player_id + 1;
    if (former) return DG_OK;
    enum dg_error code = rules_admit(&room->state, &room->view, &command->request.as.join.applicant,
                                     decision, problem);
    return code == DG_OK ? check_space(room, effects, RESERVE_EIGHTH, problem) : code;
}

/* A match takes the catalog as it is now, with all that the host has chosen so far. */
static enum dg_error start(const struct command *command, const struct situation *room,
                           struct decision *decision, struct effects *effects,
                           struct dg_problem *problem) {
    enum dg_error code = rules_may_start(&room->state, command->seat->player);
    if (code != DG_OK) return code;
    if (room->runtime->draining) return DG_DRAINING;

    const struct dg_choices *asked = &command->request.as.start;
    effects->choices = room->info->plan.choices;
    if (*asked->park) DG_TEXT_COPY(effects->choices.park, asked->park);
    dg_rule_choices_merge(&effects->choices.rules, &asked->rules);
    struct dg_setup setup;
    code = catalog_choose(room->catalog, room->info->plan.game, &effects->choices,
                          &room->runtime->limits.rules_max, &setup, problem);
    if (code == DG_OK) code = command_check_disk(room->store, problem);
    if (code == DG_OK)
        code = quota_check_match(room->quota, effects->cause, &setup.rules.room, problem);
    if (code != DG_OK) return code;

    uint8_t secret[SECRET_BYTES];
    char match_id[DG_MATCH_ID_BYTES];
    randombytes_buf(secret, sizeof secret);
    secret_format(secret, match_id);
    return rules_start(&room->state, &room->view, &setup, match_id, decision, problem);
}

static enum dg_error decide_request(const struct command *command, const struct situation *room,
                                    struct decision *decision, struct effects *effects,
                                    struct dg_problem *problem) {
    const struct dg_request *request = &command->request;
    struct seat *seat = command->seat;
    if (request->type == DG_REQUEST_KICK) {
        return rules_kick(&room->state, &room->view, seat ? seat->player : 0,
                          request->as.kick_player, decision);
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
    case DG_REQUEST_READY:
        code = command_check_disk(room->store, problem);
        if (code != DG_OK) return code;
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
    if (command->kind == COMMAND_CLOSE) rules_close(&room->state, &room->view, decision);
    return DG_OK;
}
