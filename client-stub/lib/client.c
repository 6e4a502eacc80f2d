/* The public functions. A client is a session, and a copy of the room that the session is in. */
#include "client-stub/lib/landing.h"
#include "client-stub/lib/lender.h"
#include "proto/text.h"

#include <math.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TIMEOUT_MS_MAX = 60000, REQUEST_ID_RANDOM_BYTES = 16 };

_Static_assert((int)DG_CLIENT_KEY_TEXT_BYTES == (int)DG_KEY_TEXT_BYTES, "a key's text fits");

struct dg_client {
    bool caller_sets_time, load;
    struct dg_client_stats stats;
    struct dg_session session;
    struct dg_room room;
    struct dg_landing *landing;   /* NULL unless the game asked. */
    struct dg_bookmark *bookmark; /* NULL unless the room's view is shared. */
};

static void take_view(const struct dg_client *client) {
    if (client->bookmark) dg_view_turn_to(client->room.view, client->bookmark);
}

static struct dg_view *view_of(const struct dg_client *client) {
    take_view(client);
    return client->room.view;
}

/* ---- Opening and closing ---- */

bool dg_client_options_default(struct dg_client_options *options, int32_t abi) {
    if (abi != DG_ABI_VERSION) return false;
    *options = (struct dg_client_options){
        .server = "127.0.0.1:7420",
        .connect_timeout_ms = 10000,
        .reconnect_timeout_ms = 180000,
        .resimulate = true,
    };
    return true;
}

/* Copies the game's text, which may be NULL, and refuses to cut it short. */
static bool take_text(struct dg_client *client, char *to, size_t capacity, const char *from,
                      const char *name) {
    if (from && strlen(from) >= capacity) {
        dg_problem_set(&view_of(client)->problem, "is longer than %d bytes", (int)capacity - 1);
        return dg_problem_in_field(&view_of(client)->problem, name);
    }
    dg_text_copy(to, capacity, from ? from : "");
    return true;
}

#define TAKE_TEXT(array, from, name) take_text(client, array, sizeof(array), from, name)

static bool configure(struct dg_client *client, const struct dg_client_options *options) {
    struct dg_session *session = &client->session;
    struct dg_ball *ball = &view_of(client)->ball;
    struct dg_problem *problem = &view_of(client)->problem;
    client->load = options->load;
    dg_session_change_clock(session, dg_system_ms());
    client->room.session = session;
    session->traits = options->traits;
    if (options->traits.batter_curve == 0) session->traits.batter_curve = 1;
    if (!isfinite(options->traits.batter_curve)) {
        return dg_problem_set(problem, "batter_curve: is not a number");
    }
    session->wants_relays = options->relays;
    if (options->reports_landing) {
        client->landing = calloc(1, sizeof *client->landing);
        if (!client->landing) return dg_problem_set(problem, "out of memory");
    }
    if (options->resimulate) {
        ball->flight = malloc(sizeof *ball->flight);
        ball->estimate = malloc(sizeof *ball->estimate);
        if (!ball->flight || !ball->estimate) return dg_problem_set(problem, "out of memory");
    }
    char ticket[DG_TICKET_BYTES];
    return TAKE_TEXT(session->name, options->name, "name") &&
           TAKE_TEXT(session->data, options->data, "data") &&
           TAKE_TEXT(ticket, options->ticket, "ticket") &&
           (dg_session_set_ticket(session, ticket) || dg_problem_set(problem, "out of memory")) &&
           dg_session_init(session, options, &client->stats, problem);
}

static struct dg_client *fail(char *problem, const char *text) {
    if (problem) dg_text_copy(problem, DG_CLIENT_TEXT_BYTES, text);
    return NULL;
}

struct dg_client *dg_client_open_sharing(const struct dg_client_options *options,
                                         struct dg_view *shared, char *problem) {
    assert(!shared || !(options->resimulate || options->reports_landing));
    if (sodium_init() < 0) return fail(problem, "libsodium could not start");
    struct dg_client *client = calloc(1, sizeof *client);
    void *own = calloc(1, shared ? sizeof(struct dg_bookmark) : sizeof(struct dg_view));
    if (!client || !own) {
        free(client);
        free(own);
        return fail(problem, "out of memory");
    }
    client->room.view = shared ? shared : own;
    client->bookmark = shared ? own : NULL;
    if (configure(client, options)) return client;
    fail(problem, dg_client_problem(client));
    dg_client_close(client);
    return NULL;
}

struct dg_client *dg_client_open(const struct dg_client_options *options, char *problem) {
    return dg_client_open_sharing(options, NULL, problem);
}

void dg_client_close(struct dg_client *client) {
    if (!client) return;
    struct dg_view *view = view_of(client);
    if (client->bookmark) {
        view->reader = NULL;
        free(client->bookmark);
    } else {
        free(view->ball.flight);
        free(view->ball.estimate);
        sodium_memzero(view, sizeof *view);
        free(view);
    }
    dg_session_destroy(&client->session);
    free(client->room.pending.held);
    free(client->room.inbox.relays);
    free(client->landing);
    sodium_memzero(client, sizeof *client);
    free(client);
}

void dg_client_set_lender(struct dg_client *client, const struct dg_lender *lender,
                          void *borrower) {
    client->session.link.options.lender = lender;
    client->session.link.options.borrower = borrower;
}

/* ---- Time and polling ---- */

static int64_t read_clock_ms(const struct dg_client *client) {
    return client->caller_sets_time ? client->session.now_ms : dg_system_ms();
}

void dg_client_set_time(struct dg_client *client, int64_t now_ms) {
    /* A request may have come first, and set its timers by the system's clock. */
    if (!client->caller_sets_time) dg_session_change_clock(&client->session, now_ms);
    client->caller_sets_time = true;
    dg_session_set_time(&client->session, dg_later(now_ms, client->session.now_ms));
}

bool dg_client_poll(struct dg_client *client, struct dg_client_event *event) {
    event->after_gap = event->confirmed = event->desynced = false;
    event->estimated = event->wrong_seed = false;
    dg_session_set_time(&client->session, read_clock_ms(client));
    take_view(client);
    return client->landing ? dg_landing_poll(client->landing, &client->room, event)
                           : dg_room_poll(&client->room, event);
}

int32_t dg_client_timeout_ms(const struct dg_client *client) {
    int64_t now_ms = read_clock_ms(client);
    take_view(client);
    int64_t due_ms = client->landing ? dg_landing_deadline_ms(client->landing, &client->room)
                                     : dg_room_deadline_ms(&client->room);
    return (int32_t)dg_later(dg_earlier(due_ms, now_ms + TIMEOUT_MS_MAX) - now_ms, 0);
}

int64_t dg_client_descriptor(const struct dg_client *client) {
    return dg_connection_status(client->session.link.connection).descriptor;
}

void dg_client_wait(const struct dg_client *client, int32_t limit_ms) {
    int32_t wait_ms = (int32_t)dg_earlier(limit_ms, dg_client_timeout_ms(client));
    if (wait_ms > 0) dg_wait_readable(dg_client_descriptor(client), wait_ms);
}

/* ---- Requests ---- */

static int32_t refuse(struct dg_client *client, enum dg_error code) {
    dg_problem_set(&view_of(client)->problem, "%s", dg_error_text(code));
    return (int32_t)code;
}

static int32_t refuse_for_memory(struct dg_client *client) {
    return (int32_t)dg_refuse(&view_of(client)->problem, DG_UNREACHABLE, "out of memory");
}

/* Checks a request as the server would, so that a mistake fails the call that made it. This rounds
 * its numbers as the server will, and updates the session's time for sending it. */
static int32_t validate(struct dg_client *client, struct dg_request *request) {
    uint8_t bytes[DG_REQUEST_BYTES_MAX];
    struct dg_buffer out = DG_BUFFER_ON(bytes);
    enum dg_dialect dialect = client->session.link.dialect;
    if (dialect == DG_DIALECT_BINARY) out.capacity -= DG_SEAL_OVERHEAD_BYTES;
    dg_request_write(request, dialect, &out);
    if (out.overflowed) return refuse(client, DG_TOO_LARGE);
    dg_session_set_time(&client->session, read_clock_ms(client));
    return (int32_t)dg_request_read(request, dialect, bytes, out.length, &view_of(client)->problem);
}

static int32_t join_room(struct dg_client *client, struct dg_request *request) {
    if (client->session.state != DG_STATE_IDLE) return refuse(client, DG_ALREADY_JOINED);
    if (request->type != DG_REQUEST_RESUME) {
        /* `create`, `join` and `quick_join` all begin with the applicant. If `joined` is lost, the
         * random id shows the server that the repeated request wants the same seat. */
        uint8_t id[REQUEST_ID_RANDOM_BYTES];
        struct dg_applicant *applicant = &request->as.join.applicant;
        dg_session_random(&client->session, id, sizeof id);
        dg_session_introduce(&client->session, applicant);
        sodium_bin2hex(applicant->request, sizeof applicant->request, id, sizeof id);
    }
    int32_t error = validate(client, request);
    if (error != DG_OK) return error;
    return dg_session_join(&client->session, request) ? DG_OK : refuse_for_memory(client);
}

static int32_t send_once(struct dg_client *client, struct dg_request *request) {
    struct dg_session *session = &client->session;
    if (!dg_session_is_member(session)) return refuse(client, DG_NOT_JOINED);
    if (!dg_session_is_online(session)) return refuse(client, DG_UNREACHABLE);
    int32_t error = validate(client, request);
    if (error == DG_OK) dg_link_send(&session->link, request, session->now_ms);
    return error;
}

static bool is_game(struct dg_client *client, int32_t game) {
    return dg_game(game) ||
           dg_problem_set(&view_of(client)->problem, "game: there is no game %d", game);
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
    plan->load = client->load;
    if (room) {
        plan->game = room->game;
        plan->is_public = room->is_public;
        plan->ranked = room->ranked;
        if (!is_game(client, room->game) || !take_choices(client, &plan->choices, room) ||
            !TAKE_TEXT(plan->data, room->data, "data") || !TAKE_TEXT(plan->tag, room->tag, "tag")) {
            return DG_BAD_MESSAGE;
        }
    }
    return join_room(client, &request);
}

int32_t dg_client_join(struct dg_client *client, const char *code) {
    struct dg_request request;
    dg_request_init(&request, DG_REQUEST_JOIN);
    request.as.join.relays = client->session.wants_relays;
    if (!TAKE_TEXT(request.as.join.code, code, "code")) return DG_BAD_MESSAGE;
    return join_room(client, &request);
}

void dg_room_query_default(struct dg_room_query *query) {
    *query = (struct dg_room_query){.game = DG_ANY_GAME, .seats = 1};
}

int32_t dg_client_find_seat(struct dg_client *client, const struct dg_room_query *query) {
    struct dg_request request;
    dg_request_init(&request, DG_REQUEST_QUICK_JOIN);
    struct dg_quick_join *wish = &request.as.quick_join;
    wish->game = query->game == DG_ANY_GAME ? DG_GAME_DERBY : query->game;
    wish->seats = query->seats;
    if (!is_game(client, wish->game) || !TAKE_TEXT(wish->park, query->park, "park") ||
        !TAKE_TEXT(wish->room, query->room_id, "room") ||
        !TAKE_TEXT(wish->tag, query->tag, "tag")) {
        return DG_BAD_MESSAGE;
    }
    return join_room(client, &request);
}

int32_t dg_client_quick_join(struct dg_client *client, int32_t game, const char *park,
                             const char *room_id) {
    if (!is_game(client, game)) return DG_BAD_MESSAGE;
    return dg_client_find_seat(
        client, &(struct dg_room_query){park, .room_id = room_id, .game = game, .seats = 1});
}

int32_t dg_client_resume(struct dg_client *client, const char *token) {
    struct dg_request request;
    dg_request_init(&request, DG_REQUEST_RESUME);
    if (!TAKE_TEXT(request.as.resume.token, token, "token")) return DG_BAD_MESSAGE;
    DG_TEXT_COPY(request.as.resume.ticket, dg_session_ticket(&client->session));
    return join_room(client, &request);
}

int32_t dg_client_start(struct dg_client *client, const struct dg_room_options *changes) {
    struct dg_request request;
    dg_request_init(&request, DG_REQUEST_START);
    if (changes && !take_choices(client, &request.as.start, changes)) return DG_BAD_MESSAGE;
    return send_once(client, &request);
}

int32_t dg_client_ready(struct dg_client *client, bool ready) {
    return send_once(client, &(struct dg_request){DG_REQUEST_READY, .as.ready = ready});
}

int32_t dg_client_kick(struct dg_client *client, int32_t player) {
    return send_once(client, &(struct dg_request){DG_REQUEST_KICK, .as.kick_player = player});
}

int32_t dg_client_lock(struct dg_client *client, bool locked) {
    return send_once(client, &(struct dg_request){DG_REQUEST_LOCK, .as.locked = locked});
}

int32_t dg_client_emote(struct dg_client *client, const char *data) {
    struct dg_request request = {DG_REQUEST_EMOTE};
    if (!TAKE_TEXT(request.as.emote, data, "data")) return DG_BAD_MESSAGE;
    return send_once(client, &request);
}

int32_t dg_client_set_data(struct dg_client *client, const char *data) {
    struct dg_request request = {DG_REQUEST_SET_DATA, .as.set_data.has_data = true};
    if (!TAKE_TEXT(request.as.set_data.data, data, "data")) return DG_BAD_MESSAGE;
    return send_once(client, &request);
}

int32_t dg_client_set_room_data(struct dg_client *client, const char *data) {
    struct dg_request request = {DG_REQUEST_SET_DATA, .as.set_data.has_room_data = true};
    if (!TAKE_TEXT(request.as.set_data.room_data, data, "data")) return DG_BAD_MESSAGE;
    return send_once(client, &request);
}

int32_t dg_client_relay(struct dg_client *client, const char *data, int32_t to) {
    struct dg_request request = {DG_REQUEST_RELAY, .as.relay.to = to};
    if (dg_session_is_member(&client->session) && view_of(client)->seat.role != DG_ROLE_PLAYER)
        return refuse(client, DG_NOT_PLAYER);
    if (!TAKE_TEXT(request.as.relay.data, data, "data")) return DG_BAD_MESSAGE;
    return send_once(client, &request);
}

static int32_t play_turn(struct dg_client *client, int32_t game, const union dg_input *input,
                         const char *data) {
    const struct dg_view *view = view_of(client);
    if (!dg_session_is_member(&client->session)) return refuse(client, DG_NOT_JOINED);
    if (view->seat.role != DG_ROLE_PLAYER) return refuse(client, DG_NOT_PLAYER);
    if (game != view->setup.game) return refuse(client, DG_WRONG_GAME);
    if (!dg_client_my_turn(client)) return refuse(client, DG_NOT_YOUR_TURN);

    struct dg_request request = {DG_REQUEST_INPUT,
                                 .as.input = {game, view->match.next.turn, "", *input}};
    if (!TAKE_TEXT(request.as.input.data, data, "data")) return DG_BAD_MESSAGE;
    /* The first check keeps a NaN from the codec. The second sees the values once rounded. */
    struct dg_objection invalid;
    bool is_valid = dg_game(game)->check_offline_input(input, &invalid);
    int32_t error = is_valid ? validate(client, &request) : DG_OK;
    if (error != DG_OK) return error;
    if (!is_valid || !dg_game(game)->check_input(&view->setup, &request.as.input.input, &invalid)) {
        dg_problem_from_validation_error(&view_of(client)->problem, &invalid);
        return DG_BAD_MESSAGE;
    }
    return dg_room_hold_input(&client->room, &request.as.input) ? DG_OK : refuse_for_memory(client);
}

int32_t dg_client_input(struct dg_client *client, const union dg_input *input, const char *data) {
    return play_turn(client, dg_client_setup(client)->game, input, data);
}

int32_t dg_client_swing(struct dg_client *client, const struct dg_swing *swing, const char *data) {
    return play_turn(client, DG_GAME_DERBY, &(union dg_input){.swing = *swing}, data);
}

int32_t dg_client_throw(struct dg_client *client, const struct dg_swipe *swipe, const char *data) {
    return play_turn(client, DG_GAME_PASSING, &(union dg_input){.swipe = *swipe}, data);
}

int32_t dg_client_find_rooms(struct dg_client *client, const struct dg_room_query *query) {
    if (client->session.leaving) return refuse(client, DG_LEFT);
    if (client->session.wanted_rooms) return refuse(client, DG_RATE_LIMITED);
    struct dg_request request;
    dg_request_init(&request, DG_REQUEST_LIST);
    struct dg_room_filter *filter = &request.as.list;
    *filter = (struct dg_room_filter){query->game != DG_ANY_GAME, query->game, .open = query->open,
                                      query->after};
    if ((filter->has_game && !is_game(client, query->game)) ||
        !TAKE_TEXT(filter->park, query->park, "park") ||
        !TAKE_TEXT(filter->tag, query->tag, "tag")) {
        return DG_BAD_MESSAGE;
    }
    int32_t error = validate(client, &request);
    if (error != DG_OK) return error;
    return dg_session_list(&client->session, filter) ? DG_OK : refuse_for_memory(client);
}

int32_t dg_client_list(struct dg_client *client) {
    /* The page that is awaited answers this too. */
    if (client->session.wanted_rooms && !client->session.leaving) return DG_OK;
    return dg_client_find_rooms(client, &(struct dg_room_query){.game = DG_ANY_GAME});
}

void dg_board_query_default(struct dg_board_query *query) {
    *query = (struct dg_board_query){0};
}

int32_t dg_client_find_board(struct dg_client *client, const struct dg_board_query *query) {
    if (client->session.leaving) return refuse(client, DG_LEFT);
    if (client->session.wanted_board) return refuse(client, DG_RATE_LIMITED);
    struct dg_board_filter filter = {query->game, .period = query->period, .after = query->after,
                                     query->around};
    if (!is_game(client, query->game) || !TAKE_TEXT(filter.park, query->park, "park") ||
        !TAKE_TEXT(filter.board, query->board, "board") ||
        !TAKE_TEXT(filter.date, query->date, "date")) {
        return DG_BAD_MESSAGE;
    }
    if (query->period < DG_PERIOD_ALL || query->period > DG_PERIOD_MONTH)
        return dg_refuse(&view_of(client)->problem, DG_BAD_MESSAGE,
                         "period: %d is not an enum dg_period", (int)query->period);
    struct dg_request request;
    dg_session_board_request(&client->session, &filter, &request);
    int32_t error = validate(client, &request);
    if (error != DG_OK) return error;
    return dg_session_find_board(&client->session, &filter) ? DG_OK : refuse_for_memory(client);
}

int32_t dg_client_set_ticket(struct dg_client *client, const char *ticket) {
    struct dg_request request = {DG_REQUEST_TICKET};
    if (!TAKE_TEXT(request.as.ticket, ticket, "ticket")) return DG_BAD_MESSAGE;
    int32_t error = validate(client, &request);
    if (error != DG_OK) return error;
    return dg_session_set_ticket(&client->session, request.as.ticket) ? DG_OK
                                                                      : refuse_for_memory(client);
}

int32_t dg_client_leave(struct dg_client *client) {
    if (client->session.state == DG_STATE_IDLE) return refuse(client, DG_NOT_JOINED);
    dg_session_set_time(&client->session, read_clock_ms(client));
    if (!client->session.leaving) dg_session_leave(&client->session);
    return DG_OK;
}

void dg_client_drop_link(struct dg_client *client) {
    dg_session_drop_link(&client->session);
}

/* ---- State ---- */

const char *dg_client_problem(const struct dg_client *client) {
    return view_of(client)->problem.text;
}

int32_t dg_client_state(const struct dg_client *client) {
    return client->session.leaving ? DG_STATE_LEAVING : (int32_t)client->session.state;
}

int32_t dg_client_transport(const struct dg_client *client) {
    return client->session.transport;
}

const struct dg_seat *dg_client_seat(const struct dg_client *client) {
    return &view_of(client)->seat;
}

const struct dg_match *dg_client_match(const struct dg_client *client) {
    return &view_of(client)->match;
}

const struct dg_setup *dg_client_setup(const struct dg_client *client) {
    return &view_of(client)->setup;
}

const struct dg_client_stats *dg_client_stats(const struct dg_client *client) {
    return &client->stats;
}

bool dg_client_server_key(const struct dg_client *client, char *key) {
    if (client->session.route.home->has_key) dg_key_format(client->session.route.home->key, key);
    return client->session.route.home->has_key;
}

bool dg_client_my_turn(const struct dg_client *client) {
    const struct dg_next *next = &view_of(client)->match.next;
    return dg_session_is_member(&client->session) && next->due &&
           view_of(client)->seat.role == DG_ROLE_PLAYER &&
           next->player == view_of(client)->seat.player && !client->room.pending.held;
}

int64_t dg_client_server_time_ms(const struct dg_client *client) {
    return read_clock_ms(client) + client->room.clock_offset_ms;
}

/* What is left of a delay in the match. */
static int32_t from_now_ms(const struct dg_client *client, int32_t delay_ms) {
    int64_t past_ms = dg_later(dg_client_server_time_ms(client) - view_of(client)->match.at_ms, 0);
    return (int32_t)dg_later(delay_ms - past_ms, 0);
}

bool dg_client_turn(const struct dg_client *client, struct dg_next *turn) {
    *turn = view_of(client)->match.next;
    turn->opens_in_ms = from_now_ms(client, turn->opens_in_ms);
    turn->closes_in_ms = from_now_ms(client, turn->closes_in_ms);
    return turn->due;
}

bool dg_client_countdown(const struct dg_client *client, struct dg_countdown *countdown) {
    *countdown = view_of(client)->match.countdown;
    countdown->starts_in_ms = from_now_ms(client, countdown->starts_in_ms);
    return countdown->running;
}

bool dg_client_player_is_idle(const struct dg_client *client) {
    return dg_view_player_is_idle(view_of(client));
}

void dg_player_shown_name(const struct dg_player *player, char *name) {
    if (player->namesake) {
        snprintf(name, DG_SHOWN_NAME_BYTES, "%s (%d)", player->name, (int)player->namesake);
    } else {
        dg_text_copy(name, DG_SHOWN_NAME_BYTES, player->name);
    }
}

int32_t dg_client_picture(const struct dg_client *client) {
    return (int32_t)view_of(client)->ball.picture;
}

const struct dg_play *dg_client_play(const struct dg_client *client) {
    return &view_of(client)->ball.play;
}

const struct dg_flight *dg_client_flight(const struct dg_client *client) {
    return view_of(client)->ball.picture == DG_PICTURE_NONE ? NULL : view_of(client)->ball.flight;
}

double dg_client_ball_seconds(const struct dg_client *client) {
    if (view_of(client)->ball.picture == DG_PICTURE_NONE) return 0;
    return (double)(read_clock_ms(client) - view_of(client)->ball.contact_ms) / 1000;
}

bool dg_client_ball_at(const struct dg_client *client, double seconds, struct dg_vec3 *position) {
    return dg_ball_position(&view_of(client)->ball, seconds, position);
}

bool dg_client_ball(const struct dg_client *client, struct dg_vec3 *position) {
    double seconds = dg_client_ball_seconds(client);
    return dg_client_ball_at(client, seconds, position) &&
           seconds <= dg_ball_end_s(&view_of(client)->ball);
}
