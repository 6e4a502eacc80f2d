#include "tests/fuzz/samples.h"

#include "proto/text.h"

#include <string.h>

#define MATCH_ID "00112233445566778899aabbccddeeff"

static const struct dg_team team = {
    2, {{1, "Ann", "red", true, true, {0, 1}}, {2, "B\xc3\xb8", "", true, false, {1, 1.5}}}};

bool sample_request(int32_t game, int32_t index, struct dg_request *request) {
    int32_t type = DG_REQUEST_CREATE + index;
    if (type > DG_REQUEST_SET_DATA) return false;
    dg_request_init(request, type);
    struct dg_setup setup;
    dg_setup_default(&setup, game);
    if (type <= DG_REQUEST_QUICK_JOIN) DG_TEXT_COPY(request->as.create.applicant.name, "Ann");
    if (type == DG_REQUEST_CREATE) {
        struct dg_room_plan *plan = &request->as.create.plan;
        plan->game = game;
        plan->is_public = true;
        plan->choices.rules = (struct dg_rule_choices){{.outs = 1}, .has_outs = true};
        DG_TEXT_COPY(plan->choices.park, setup.place.name);
        DG_TEXT_COPY(request->as.create.applicant.request, "0123456789abcdef");
    }
    if (type == DG_REQUEST_JOIN) DG_TEXT_COPY(request->as.join.code, SAMPLE_CODE);
    if (type == DG_REQUEST_QUICK_JOIN) request->as.quick_join.game = game;
    if (type == DG_REQUEST_RESUME) {
        request->as.resume = (struct dg_resume){SAMPLE_TOKEN, {true, 1, 1}};
    }
    if (type == DG_REQUEST_KICK) request->as.kick_player = 2;
    if (type == DG_REQUEST_TICKET) DG_TEXT_COPY(request->as.ticket, "a.b.c");
    if (type == DG_REQUEST_RELAY) DG_TEXT_COPY(request->as.relay.data, "aim");
    if (type == DG_REQUEST_SET_DATA)
        request->as.set_data = (struct dg_data_change){true, true, "fox", "night"};
    if (type == DG_REQUEST_EMOTE) DG_TEXT_COPY(request->as.emote, "wave");
    if (type == DG_REQUEST_INPUT) {
        request->as.input = (struct dg_turn_input){game, 1, "swing"};
        dg_game(game)->bot_input(&setup, 1, &request->as.input.input);
    }
    return true;
}

static struct dg_next turn_of(int32_t turn) {
    return (struct dg_next){true, turn, 2 - turn % 2, (uint64_t)turn, 0, 10000};
}

static void play_turn(const struct dg_setup *setup, int32_t turn, struct dg_result *result) {
    static struct dg_flight flight;
    struct dg_next played = turn_of(turn);
    *result = (struct dg_result){setup->game, DG_SIM_VERSION, turn, played.player,
                                 .next = turn_of(turn + 1)};
    union dg_input input;
    const struct dg_game *game = dg_game(setup->game);
    game->bot_input(setup, played.seed, &input);
    game->play(setup, &team.players[played.player - 1].traits, &input, played.seed, &result->play,
               &flight);
}

bool sample_event(int32_t game, int32_t index, struct dg_event *event) {
    if (index >= SAMPLE_EVENTS) return false;
    struct dg_setup setup;
    dg_setup_default(&setup, game);
    *event = (struct dg_event){DG_EVENT_RESULT, index + 1, 1000 * index};
    if (index == 0) {
        event->type = DG_EVENT_ROSTER;
        event->as.roster = (struct dg_roster){.host = 1, .team = team};
    } else if (index == 1) {
        event->type = DG_EVENT_STARTED;
        event->as.started = (struct dg_started){MATCH_ID, 1, false, team, setup, turn_of(1)};
    } else if (index == SAMPLE_EVENTS - 1) {
        event->type = DG_EVENT_ENDED;
        event->as.ended = (struct dg_ended){MATCH_ID, DG_END_TURNS, 0, team};
    } else {
        play_turn(&setup, index - 1, &event->as.result);
    }
    return true;
}

/* The room after its first `event_count` events. */
static void sample_joined(int32_t game, int32_t event_count, struct dg_joined *joined) {
    *joined = (struct dg_joined){DG_ROLE_PLAYER,
                                 1,
                                 SAMPLE_CODE,
                                 SAMPLE_TOKEN,
                                 SAMPLE_CODE,
                                 "http://localhost/",
                                 1,
                                 .node_count = 1,
                                 .nodes = {{"127.0.0.1:7420"}}};
    struct dg_snapshot *snapshot = &joined->snapshot;
    dg_setup_default(&snapshot->setup, game);
    for (int32_t i = 0; i < event_count && sample_event(game, i, &snapshot->hit); i++) {
        dg_match_apply(&snapshot->match, &snapshot->hit);
    }
    snapshot->has_hit = snapshot->hit.type == DG_EVENT_RESULT;
}

bool sample_reply(int32_t game, int32_t index, struct dg_reply *reply) {
    memset(reply, 0, sizeof *reply);
    if (index > 0 && sample_event(game, index - 1, &reply->as.event)) {
        reply->type = reply->as.event.type;
        return true;
    }
    int32_t type = reply->type = DG_REPLY_JOINED + (index ? index - 1 - SAMPLE_EVENTS : 0);
    if (type == DG_REPLY_JOINED) sample_joined(game, index ? 3 : 0, &reply->as.joined);
    if (type == DG_REPLY_RESUMED) reply->as.resumed = (struct dg_resumed){1, 2, 3};
    if (type == DG_REPLY_ROOMS) {
        reply->as.rooms = (struct dg_rooms){1, {{"a", SAMPLE_CODE, game, 0, "classic", 1, 4}}, 1};
    }
    if (type == DG_REPLY_EMOTE) reply->as.emote = (struct dg_emote){1, "wave"};
    if (type == DG_REPLY_NOTICE) DG_TEXT_COPY(reply->as.notice, "Back in a minute");
    if (type == DG_REPLY_MARK) reply->as.mark_seq = SAMPLE_EVENTS + 1;
    if (type == DG_REPLY_ERROR) {
        reply->as.error = (struct dg_refusal){DG_TOO_EARLY, "Wait.", DG_REQUEST_INPUT, 1};
    }
    if (type == DG_REPLY_REDIRECT) DG_TEXT_COPY(reply->as.redirect.address, "127.0.0.1:7420");
    if (type == DG_REPLY_BOARD) {
        reply->as.board = (struct dg_board){1,
                                            1,
                                            1,
                                            1,
                                            .team_count = 1,
                                            1,
                                            {{1, 2, "", "classic", 431, 1, {{"Ann"}}}},
                                            {{1, 2, "", "classic", 431.5, {"Ann", 2}}}};
    }
    if (type == DG_REPLY_RELAY) reply->as.relay = (struct dg_relay){2, 0, "aim"};
    return type <= DG_REPLY_RELAY;
}
