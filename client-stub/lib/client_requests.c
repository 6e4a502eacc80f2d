/* What a game asks for. Each request is checked here as the server would check it, so that a
 * mistake is reported by the call that made it. */
#include "client-stub/lib/client_parts.h"
#include "proto/text.h"

#include <sodium.h>
#include <string.h>

enum { REQUEST_ID_RANDOM_BYTES = 16 };

static int32_t refuse(struct dg_client *client, enum dg_error code) {
    dg_problem_set(&client->problem, "%s", dg_error_text(code));
    return (int32_t)code;
}

bool dg_take_text(char *to, size_t capacity, const char *from, const char *name,
                  struct dg_problem *problem) {
    if (from && strlen(from) >= capacity) {
        dg_problem_set(problem, "is longer than %d bytes", (int)capacity - 1);
        return dg_problem_in_field(problem, name);
    }
    dg_text_copy(to, capacity, from ? from : "");
    return true;
}

#define TAKE_TEXT(array, from, name) DG_TAKE_TEXT(array, from, name, &client->problem)

/* Writes the request and reads it back, which also rounds its numbers as the server will. */
static int32_t check(struct dg_client *client, struct dg_request *request) {
    uint8_t bytes[DG_REQUEST_BYTES_MAX];
    struct dg_buffer out = DG_BUFFER_ON(bytes);
    enum dg_dialect dialect = client->link.dialect;
    if (dialect == DG_DIALECT_BINARY) out.capacity -= DG_SEAL_OVERHEAD_BYTES;
    dg_request_write(request, dialect, &out);
    if (out.overflowed) return refuse(client, DG_TOO_LARGE);
    return (int32_t)dg_request_read(request, dialect, bytes, out.length, &client->problem);
}

static int32_t enter(struct dg_client *client, struct dg_request *request) {
    if (client->session.state != DG_STATE_IDLE) return refuse(client, DG_ALREADY_JOINED);
    int32_t error = check(client, request);
    if (error != DG_OK) return error;
    dg_client_read_clock(client);
    dg_session_enter(client, request);
    return DG_OK;
}

/* The id lets the server see that a repeat, after a lost `joined`, wants the same seat. */
static void introduce(struct dg_client *client, struct dg_applicant *applicant) {
    uint8_t id[REQUEST_ID_RANDOM_BYTES];
    dg_client_random(client, id, sizeof id);
    *applicant = client->applicant;
    sodium_bin2hex(applicant->request, sizeof applicant->request, id, sizeof id);
}

static bool is_game(struct dg_client *client, int32_t game) {
    return dg_game(game) || dg_problem_set(&client->problem, "game: there is no game %d", game);
}

void dg_room_options_default(struct dg_room_options *room) {
    *room = (struct dg_room_options){.game = DG_GAME_DERBY};
#define LEAVE_UNCHANGED(rule) room->rules.rule = DG_RULE_UNCHANGED;
    DG_ROOM_RULES(LEAVE_UNCHANGED)
}

static bool take_choices(struct dg_client *client, struct dg_choices *choices,
                         const struct dg_room_options *room) {
    choices->rules.values = room->rules;
#define NOTE_IF_CHOSEN(rule) choices->rules.has_##rule = room->rules.rule != DG_RULE_UNCHANGED;
    DG_ROOM_RULES(NOTE_IF_CHOSEN)
    return TAKE_TEXT(choices->park, room->park, "park");
}

int32_t dg_client_create_room(struct dg_client *client, const struct dg_room_options *room) {
    struct dg_request request;
    dg_request_init(&request, DG_REQUEST_CREATE);
    struct dg_room_plan *plan = &request.as.create.plan;
    introduce(client, &request.as.create.applicant);
    plan->load = client->load;
    if (room) {
        plan->game = room->game;
        plan->is_public = room->is_public;
        plan->ranked = room->ranked;
        if (!is_game(client, room->game) || !take_choices(client, &plan->choices, room) ||
            !TAKE_TEXT(plan->data, room->data, "data")) {
            return DG_BAD_MESSAGE;
        }
    }
    return enter(client, &request);
}

int32_t dg_client_join(struct dg_client *client, const char *code) {
    struct dg_request request;
    dg_request_init(&request, DG_REQUEST_JOIN);
    introduce(client, &request.as.join.applicant);
    if (!TAKE_TEXT(request.as.join.code, code, "code")) return DG_BAD_MESSAGE;
    return enter(client, &request);
}

int32_t dg_client_quick_join(struct dg_client *client, int32_t game, const char *park,
                             const char *room_id) {
    struct dg_request request;
    dg_request_init(&request, DG_REQUEST_QUICK_JOIN);
    struct dg_quick_join *wish = &request.as.quick_join;
    introduce(client, &wish->applicant);
    wish->game = game;
    if (!is_game(client, game) || !TAKE_TEXT(wish->park, park, "park") ||
        !TAKE_TEXT(wish->room, room_id, "room")) {
        return DG_BAD_MESSAGE;
    }
    return enter(client, &request);
}

int32_t dg_client_resume(struct dg_client *client, const char *token) {
    struct dg_request request;
    dg_request_init(&request, DG_REQUEST_RESUME);
    if (!TAKE_TEXT(request.as.resume.token, token, "token")) return DG_BAD_MESSAGE;
    return enter(client, &request);
}

int32_t dg_client_list(struct dg_client *client) {
    if (client->session.leaving) return refuse(client, DG_LEFT);
    dg_client_read_clock(client);
    dg_session_list(client);
    return DG_OK;
}

static int32_t send_once(struct dg_client *client, struct dg_request *request) {
    if (!dg_session_is_member(&client->session)) return refuse(client, DG_NOT_JOINED);
    if (client->session.state != DG_STATE_JOINED || client->link.phase != DG_LINK_OPEN) {
        return refuse(client, DG_UNREACHABLE);
    }
    int32_t error = check(client, request);
    if (error != DG_OK) return error;
    dg_client_read_clock(client);
    dg_link_send(&client->link, request, client->now_ms);
    return DG_OK;
}

int32_t dg_client_start(struct dg_client *client, const struct dg_room_options *changes) {
    struct dg_request request;
    dg_request_init(&request, DG_REQUEST_START);
    if (changes && !take_choices(client, &request.as.start, changes)) return DG_BAD_MESSAGE;
    return send_once(client, &request);
}

int32_t dg_client_ready(struct dg_client *client, bool ready) {
    struct dg_request request;
    dg_request_init(&request, DG_REQUEST_READY);
    request.as.ready = ready;
    return send_once(client, &request);
}

int32_t dg_client_kick(struct dg_client *client, int32_t player) {
    struct dg_request request;
    dg_request_init(&request, DG_REQUEST_KICK);
    request.as.kick_player = player;
    return send_once(client, &request);
}

int32_t dg_client_lock(struct dg_client *client, bool locked) {
    struct dg_request request;
    dg_request_init(&request, DG_REQUEST_LOCK);
    request.as.locked = locked;
    return send_once(client, &request);
}

int32_t dg_client_emote(struct dg_client *client, const char *data) {
    struct dg_request request;
    dg_request_init(&request, DG_REQUEST_EMOTE);
    if (!TAKE_TEXT(request.as.emote, data, "data")) return DG_BAD_MESSAGE;
    return send_once(client, &request);
}

static bool refuses_input(struct dg_client *client, const union dg_input *input, bool is_rounded) {
    const struct dg_game *game = dg_game(client->setup.game);
    struct dg_objection invalid;
    if (is_rounded ? game->check_input(&client->setup, input, &invalid)
                   : game->check_offline_input(input, &invalid)) {
        return false;
    }
    dg_problem_from_validation_error(&client->problem, &invalid);
    return true;
}

static int32_t play_turn(struct dg_client *client, int32_t game, const union dg_input *input,
                         const char *data) {
    if (!dg_session_is_member(&client->session)) return refuse(client, DG_NOT_JOINED);
    if (client->seat.role != DG_ROLE_PLAYER) return refuse(client, DG_NOT_PLAYER);
    if (game != client->setup.game) return refuse(client, DG_WRONG_GAME);
    if (!dg_client_my_turn(client)) return refuse(client, DG_NOT_YOUR_TURN);

    struct dg_request request;
    dg_request_init(&request, DG_REQUEST_INPUT);
    struct dg_turn_input *turn = &request.as.input;
    turn->game = game;
    turn->turn = client->match.next.turn;
    turn->input = *input;
    /* The first look keeps a NaN or a wild count away from the codec. */
    if (!TAKE_TEXT(turn->data, data, "data") || refuses_input(client, input, false)) {
        return DG_BAD_MESSAGE;
    }
    int32_t error = check(client, &request);
    if (error != DG_OK) return error;
    if (refuses_input(client, &turn->input, true)) return DG_BAD_MESSAGE;
    dg_client_read_clock(client);
    dg_pending_hold(client, turn);
    return DG_OK;
}

int32_t dg_client_input(struct dg_client *client, const union dg_input *input, const char *data) {
    return play_turn(client, client->setup.game, input, data);
}

int32_t dg_client_swing(struct dg_client *client, const struct dg_swing *swing, const char *data) {
    return play_turn(client, DG_GAME_DERBY, &(union dg_input){.swing = *swing}, data);
}

int32_t dg_client_throw(struct dg_client *client, const struct dg_swipe *swipe, const char *data) {
    return play_turn(client, DG_GAME_PASSING, &(union dg_input){.swipe = *swipe}, data);
}

int32_t dg_client_leave(struct dg_client *client) {
    if (client->session.state == DG_STATE_IDLE) return refuse(client, DG_NOT_JOINED);
    dg_client_read_clock(client);
    if (!client->session.leaving) dg_session_leave(client);
    return DG_OK;
}
