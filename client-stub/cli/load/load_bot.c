/* A load run's player or spectator: a libdinger client that keeps to the schedule. */
#include "client-stub/cli/load/load_worker.h"

#include "proto/messages.h"
#include "proto/text.h"

#include <linux/sockios.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <time.h>

enum { RETRY_US = 100000, JOIN_TIMEOUT_MS = 20000 };

static struct dg_client *open_client(const struct load_plan *plan, const struct load_member *bot) {
    struct dg_client_options options =
        bot->kind == LOAD_PLAYER ? plan->player_client : plan->spectator_client;
    char name[DG_NAME_BYTES], source[INET_ADDRSTRLEN], ticket[DG_TICKET_TEXT_BYTES];
    snprintf(name, sizeof name, "bot-%d", bot->number);
    bot_tickets_mint(&plan->tickets, name, ticket);
    options.name = name;
    options.ticket = ticket;
    options.source_address = load_member_source(plan, bot, source);
    options.resimulate = bot->verifies;
    options.connect_timeout_ms = bot->number ? JOIN_TIMEOUT_MS : options.connect_timeout_ms;
    /* Every room of a run is made alike, so one setup serves all the bots that fly no ball. */
    static struct dg_view shared;
    return connection_open_sharing(&options, bot->verifies ? NULL : &shared);
}

void load_bot_join(struct load_worker *worker, struct load_member *bot) {
    const struct load_room *room = &worker->shared->rooms[bot->room];
    if (!bot->client) bot->client = open_client(worker->plan, bot);
    if (bot->shares_port) load_ports_lend((int32_t)(bot - worker->members), bot->client);
    const char *code = bot->kind == LOAD_PLAYER ? room->code : room->watch_code;
    connection_require(bot->client, bot->is_host
                                        ? dg_client_create_room(bot->client, &worker->plan->room)
                                        : dg_client_join(bot->client, code));
    load_member_set_state(worker, bot, MEMBER_JOINING);
}

void load_bot_leave(struct load_worker *worker, struct load_member *bot) {
    bool leaving = dg_client_leave(bot->client) == DG_OK;
    load_member_set_state(worker, bot, leaving ? MEMBER_LEAVING : MEMBER_GONE);
    load_bot_service(worker, bot);
}

static bool is_on_websocket(const struct load_member *bot) {
    return dg_client_transport(bot->client) == DG_TRANSPORT_WEBSOCKET;
}

/* TCP stamps only what a call reads, so the tool looks at the bytes before libdinger takes them. */
static void peek_at_arrival(struct load_member *bot) {
    static char bytes[DG_REPLY_JSON_BYTES_MAX];
    if (dg_client_state(bot->client) != DG_STATE_JOINED ||
        load_member_receive(bot, bytes, sizeof bytes, MSG_PEEK, &bot->arrived_us) <= 0)
        bot->arrived_us = 0;
}

/* When the last datagram read reached the socket. Real members would each have a processor, so
 * the time that this one waited behind other bots is no part of the latency. The first call on a
 * socket fails, and turns the stamps on. */
static int64_t arrival_us(const struct load_member *bot) {
    if (bot->shares_port || is_on_websocket(bot))
        return bot->arrived_us ? bot->arrived_us : connection_now_us();
    struct timespec stamp;
    return ioctl(bot->socket, SIOCGSTAMPNS, &stamp) == 0 ? load_stamp_us(&stamp)
                                                         : connection_now_us();
}

static void watch_socket(struct load_worker *worker, struct load_member *bot) {
    if (bot->shares_port) return;
    bot->socket = (int)dg_client_descriptor(bot->client);
    if (is_on_websocket(bot))
        setsockopt(bot->socket, SOL_SOCKET, SO_TIMESTAMPNS, &(int){1}, sizeof(int));
    else
        arrival_us(bot);
    struct epoll_event wanted = {.events = EPOLLIN, .data.ptr = bot};
    if (!bot->is_slow || bot->state == MEMBER_JOINING)
        epoll_ctl(worker->epoll, EPOLL_CTL_ADD, bot->socket, &wanted);
}

static void on_joined(struct load_worker *worker, struct load_member *bot) {
    struct load_room *room = &worker->shared->rooms[bot->room];
    if (bot->is_host && room->state == LOAD_ROOM_PENDING) {
        DG_TEXT_COPY(room->code, dg_client_seat(bot->client)->code);
        DG_TEXT_COPY(room->watch_code, dg_client_seat(bot->client)->watch_code);
        room->state = LOAD_ROOM_OPEN;
    }
    if (bot->is_slow) epoll_ctl(worker->epoll, EPOLL_CTL_DEL, bot->socket, NULL);
    load_member_joined(worker, bot, dg_client_match(bot->client)->seq);
}

static void on_closed(struct load_worker *worker, struct load_member *bot,
                      const struct dg_client_error *error) {
    if (bot->state != MEMBER_LEAVING)
        load_member_failed(worker, bot, error);
    else if (worker->phase == LOAD_LEAVING)
        load_member_set_state(worker, bot, MEMBER_GONE);
    else
        load_bot_join(worker, bot);
}

/* A swing that did not settle its turn is still due, and its lateness keeps growing. */
static void take_back_swing(struct load_worker *worker, struct load_member *bot, int32_t turn) {
    struct load_room *room = &worker->shared->rooms[bot->room];
    if (bot->kind != LOAD_PLAYER || !turn || turn != room->pending_turn) return;
    room->pending_turn = 0;
    room->next_swing--;
    worker->stats->swings--;
}

static void sample_result(struct load_worker *worker, const struct load_member *bot,
                          const struct dg_client_event *event) {
    static uint8_t bytes[DG_REPLY_JSON_BYTES_MAX];
    struct dg_buffer out = DG_BUFFER_ON(bytes);
    dg_event_write(&event->as.room,
                   worker->plan->player_client.json ? DG_DIALECT_JSON : DG_DIALECT_BINARY, &out);
    worker->stats->sampled_results++;
    worker->stats->sampled_bytes += (int64_t)out.length;
    worker->stats->verified += event->as.room.as.result.play.flew && !bot->is_slow;
    worker->stats->desyncs += event->desynced;
}

static void on_room_event(struct load_worker *worker, struct load_member *bot,
                          const struct dg_client_event *event) {
    load_member_saw_event(worker, bot, event->as.room.seq);
    if (event->type == DG_CLIENT_ENDED && bot->is_host && worker->phase == LOAD_PLAYING)
        worker->stats->matches++;
    if (event->type != DG_CLIENT_RESULT) return;
    const struct dg_result *result = &event->as.room.as.result;
    if (result->timed_out) take_back_swing(worker, bot, result->turn);
    load_member_got_result(worker, bot, result->data, arrival_us(bot));
    if (bot->verifies) sample_result(worker, bot, event);
}

/* Returns how long a player should wait before it looks at the match again, or -1 for no need. */
static int64_t handle(struct load_worker *worker, struct load_member *bot,
                      const struct dg_client_event *event) {
    if (event->type != DG_CLIENT_ROSTER && event->type != DG_CLIENT_RELAY) bot->is_starting = false;
    if (bot->kind == LOAD_PLAYER && event->type != DG_CLIENT_REFUSED &&
        dg_client_player_is_idle(bot->client))
        dg_client_ready(bot->client, true);
    switch (event->type) {
    case DG_CLIENT_CONNECTING:
        watch_socket(worker, bot);
        return -1;
    case DG_CLIENT_JOINED:
        on_joined(worker, bot);
        return 0;
    case DG_CLIENT_RECONNECTING:
        *(bot->is_slow ? &worker->stats->slow_dropped : &worker->stats->reconnects) += 1;
        return -1;
    case DG_CLIENT_RESUMED:
        return 0;
    case DG_CLIENT_CLOSED:
        on_closed(worker, bot, &event->as.error);
        return -1;
    case DG_CLIENT_REFUSED:
        load_member_note_error(worker, &event->as.error);
        take_back_swing(worker, bot, event->as.error.turn);
        return RETRY_US;
    case DG_CLIENT_RELAY:
        worker->stats->relay_deliveries++;
        return -1;
    case DG_CLIENT_ROSTER:
    case DG_CLIENT_STARTED:
    case DG_CLIENT_RESULT:
    case DG_CLIENT_ENDED:
        on_room_event(worker, bot, event);
        return 0;
    default:
        return -1;
    }
}

static bool should_start(const struct load_worker *worker, const struct load_member *bot) {
    const struct dg_match *match = dg_client_match(bot->client);
    return !bot->is_starting && match->phase != DG_PHASE_PLAYING &&
           match->host == dg_client_seat(bot->client)->player &&
           worker->shared->rooms[bot->room].players_settled == worker->plan->each[LOAD_PLAYER];
}

void load_bot_service(struct load_worker *worker, struct load_member *bot) {
    static struct dg_client_event event;
    int64_t pause_us = -1;
    if (is_on_websocket(bot)) peek_at_arrival(bot);
    while (dg_client_poll(bot->client, &event)) {
        int64_t asked_us = handle(worker, bot, &event);
        if (asked_us > pause_us) pause_us = asked_us;
        /* Saves a read of an empty socket; epoll reports one that is not. On a shared port the next
         * poll reads nothing, and frees the message while that is still in the cache. */
        bool is_common = event.type == DG_CLIENT_RESULT || event.type == DG_CLIENT_RELAY;
        if (is_common && !bot->shares_port && !bot->is_slow && dg_client_timeout_ms(bot->client))
            break;
    }
    if (pause_us >= 0 && bot->kind == LOAD_PLAYER &&
        (dg_client_my_turn(bot->client) || should_start(worker, bot))) {
        bot->turn_known_us = arrival_us(bot) + pause_us;
        timers_set(&worker->acts, &bot->act, bot->turn_known_us);
    }
    bool dawdles = bot->is_slow && bot->state == MEMBER_IN;
    int32_t wait_ms = dawdles ? worker->plan->slow_ms : dg_client_timeout_ms(bot->client);
    int64_t wake_us = connection_now_us() + wait_ms * 1000LL;
    /* Waking early costs less than moving the entry after every datagram. */
    if (!bot->wake.position || wake_us < bot->wake.at_ms)
        timers_set(&worker->wakes, &bot->wake, wake_us);
}

static void choose_input(const struct load_worker *worker, const struct load_member *bot,
                         int32_t swing, union dg_input *input) {
    const struct load_plan *plan = worker->plan;
    if (plan->input_count)
        *input = plan->inputs[((size_t)bot->room + (size_t)swing) % plan->input_count];
    else
        dg_game(plan->room.game)
            ->bot_input(dg_client_setup(bot->client), (uint64_t)bot->room << 32 | (uint32_t)swing,
                        input);
}

static void swing_when_due(struct load_worker *worker, struct load_member *bot) {
    struct load_room *room = &worker->shared->rooms[bot->room];
    int64_t due_us = load_due_us(worker->plan, worker->shared, bot->room, room->next_swing);
    if (due_us >= worker->shared->end_us) return;
    if (connection_now_us() < due_us) {
        timers_set(&worker->acts, &bot->act, due_us);
        return;
    }
    union dg_input input;
    choose_input(worker, bot, room->next_swing, &input);
    char data[16];
    snprintf(data, sizeof data, "%d", room->next_swing);
    struct dg_client_error error = {.code = dg_client_input(bot->client, &input, data)};
    if (error.code != DG_OK) {
        DG_TEXT_COPY(error.message, dg_client_problem(bot->client));
        load_member_note_error(worker, &error);
        return;
    }
    int64_t lag_us =
        connection_now_us() - (due_us > bot->turn_known_us ? due_us : bot->turn_known_us);
    histogram_add(&worker->stats->send_lag, lag_us > 0 ? (uint64_t)lag_us : 0);
    room->pending_turn = dg_client_match(bot->client)->next.turn;
    room->next_swing++;
    worker->stats->swings++;
    load_bot_service(worker, bot);
}

/* About the size of a bat's pose. */
void load_bot_relay(struct load_worker *worker, struct load_member *bot) {
    static const char pose[] =
        "{\"aim\":0.25,\"bat\":[0.412,1.083,-0.257,0.131,0.704,0.022,0.698]}";
    if (bot->state == MEMBER_IN)
        worker->stats->relays += dg_client_relay(bot->client, pose, 0) == DG_OK;
}

void load_bot_act(struct load_worker *worker, struct load_member *bot) {
    if (bot->state != MEMBER_IN || worker->phase == LOAD_LEAVING) return;
    if (should_start(worker, bot)) {
        bot->is_starting = dg_client_start(bot->client, NULL) == DG_OK;
        load_bot_service(worker, bot);
    } else if (worker->phase == LOAD_PLAYING && dg_client_my_turn(bot->client)) {
        swing_when_due(worker, bot);
    }
}
