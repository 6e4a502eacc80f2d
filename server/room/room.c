/* A room's life: its queue of commands, its commit, its seats, and when it next needs attention. */
#include "server/room/room.h"

#include "server/base/assertion.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/timers.h"
#include "server/room/assembly.h"
#include "server/room/commit.h"
#include "server/room/relays.h"
#include "server/room/vacancy.h"

#include <utlist.h>

enum { COMMANDS_QUEUED_MAX = 64, START_RETRY_MS = 5000 };

static const struct room_terms no_terms;

struct room {
    struct rooms *rooms;
    struct seat *seats;
    struct command *commands;
    struct pending_commit *commit;
    const struct dg_setup *setup; /* Shared, and held. */
    struct room_terms *terms;     /* NULL unless a backend made it. */
    int64_t snapshot_seq;
    int64_t start_retry_ms; /* The soonest that it may next try to start by itself. */
    /* When it closes if it has no player; once it has closed, when it is freed. */
    int64_t expires_ms;
    bool is_running;
    bool is_held;          /* It waits for the store to work again, with its clock stopped. */
    bool turn_interrupted; /* The batter could not play, through no fault of theirs. */
    struct timer timer;
    struct room *prev_due, *next_due; /* `prev_due` is set while it is due. */
    struct room *prev, *next;
    struct quota quota;
    struct broadcast broadcast;
};

struct rooms {
    struct broadcaster broadcaster;
    struct runtime *runtime;
    struct store *store;
    int64_t next_id;
    bool store_failing, is_congested;
    struct room *all, *due;
    struct timers timers;
    struct seat_index seats;
    struct setups setups;
};

static void notify(struct room *room, enum room_change change) {
    const struct rooms_options *options = &room->rooms->broadcaster.options;
    options->changed(options->context, room, change);
}

void room_wake(struct room *room) {
    if (!room->prev_due) DL_APPEND2(room->rooms->due, room, prev_due, next_due);
}

static void unwake(struct rooms *rooms, struct room *room) {
    if (room->prev_due) DL_DELETE2(rooms->due, room, prev_due, next_due);
    room->prev_due = NULL;
}

/* ---- State ---- */

static void set_running(struct room *room, bool is_running) {
    room->rooms->runtime->stats.matches_running += is_running - room->is_running;
    room->is_running = is_running;
}

/* Takes `packed`, which is `state`, and the hold on its setup if that is new. */
static void replace_state(struct room *room, const struct room_state *state,
                          struct packed_state *packed, bool has_new_setup) {
    if (has_new_setup) setup_release(&room->rooms->setups, room->setup);
    room->setup = state->setup;
    free(room->broadcast.state);
    room->broadcast.state = packed;
    set_running(room, !room->broadcast.info.is_mirror && state->match.phase == DG_PHASE_PLAYING);
}

void room_set_state(struct room *room, const struct room_state *state) {
    struct room_state kept;
    state_copy(&kept, state);
    kept.terms = room->terms ? room->terms : &no_terms;
    bool has_new_setup = state->setup != room->setup;
    if (has_new_setup) kept.setup = setup_share(&room->rooms->setups, state->setup);
    replace_state(room, &kept, state_pack(&kept), has_new_setup);
}

void room_get_state(const struct room *room, struct room_state *state) {
    state_unpack(room->broadcast.state, state);
}

const struct room_info *room_info(const struct room *room) {
    return &room->broadcast.info;
}

void room_set_owner(struct room *room, void *owner) {
    room->broadcast.info.owner = owner;
}

struct broadcast *room_broadcast(struct room *room) {
    return &room->broadcast;
}

struct room *room_of(const struct subscriber *subscriber) {
    assert(subscriber->broadcast);
    return CONTAINER_OF(subscriber->broadcast, struct room, broadcast);
}

int32_t room_audience(const struct room *room) {
    return room->broadcast.audience;
}

bool room_charge_deliveries(const struct room *room, struct limiter *cause) {
    return quota_charge_deliveries(&room->quota, cause,
                                   room->broadcast.audience + room->setup->rules.room.seats);
}

/* ---- Seats ---- */

static void answer(struct seat *seat, struct room_answer answer) {
    if (seat->subscriber) seat->subscriber->kind->answer(seat->subscriber, &answer);
}

/* A player is dismissed with `reason`. An applicant is only let go, and may ask elsewhere. */
static void empty_seat(struct room *room, struct seat *seat, enum dg_error reason) {
    struct command *command = room->commit ? room->commit->command : NULL, *after;
    if (command && command->seat == seat) command->seat = NULL;
    DL_FOREACH_SAFE(room->commands, command, after) {
        if (command->seat != seat) continue;
        DL_DELETE(room->commands, command);
        free(command);
    }
    seat->commands_queued = 0;
    struct subscriber *subscriber = seat->subscriber;
    if (subscriber) seat_vacate(seat, room->rooms->runtime->now_ms, reason);
    if (subscriber && seat->player) broadcast_dismiss(subscriber, reason);
}

static void remove_seat(struct room *room, struct seat *seat, enum dg_error reason) {
    empty_seat(room, seat, reason);
    seat_destroy(&room->rooms->seats, &room->seats, seat);
}

void room_restore_seat(struct room *room, int32_t player, const struct applicant *applicant,
                       bool connected) {
    struct seat *seat = seat_create(&room->rooms->seats, &room->seats, room, applicant);
    seat->player = player;
    seat->awaited = connected;
}

static void enter(struct seat *seat, const struct dg_position *position) {
    struct room *room = seat->room;
    if (seat->awaited) {
        struct room_state state;
        room_get_state(room, &state);
        room->turn_interrupted |= seat->player == state.batter;
    }
    seat->awaited = false;
    seat->subscriber->player = seat->player;
    room_wake(room);
    broadcast_admit(&room->broadcast, seat->subscriber, position);
}

void room_return_to_seat(struct seat *seat, struct subscriber *subscriber,
                         const struct dg_position *position) {
    /* A request can arrive late, on a connection that its client has since replaced. */
    bool is_stale = seat->subscriber && seat->subscriber->serial > subscriber->serial;
    if (seat->subscriber) broadcast_dismiss(is_stale ? subscriber : seat->subscriber, DG_REPLACED);
    if (is_stale) return;
    seat_occupy(seat, subscriber);
    if (seat->player) enter(seat, position);
}

void room_unsubscribe(struct subscriber *subscriber, enum dg_error reason) {
    broadcast_remove(subscriber);
    struct seat *seat = subscriber->seat;
    if (!seat) return;
    if (reason == DG_BANNED) seat->farewell = DG_BANNED;
    seat_vacate(seat, seat->room->rooms->runtime->now_ms, reason);
    room_wake(seat->room);
}

struct seat *rooms_find_seat_by_token(const struct rooms *rooms, const struct digest *token) {
    struct seat *seat;
    HASH_FIND(by_token, rooms->seats.by_token, token, sizeof *token, seat);
    return seat && !seat->farewell ? seat : NULL;
}

struct seat *rooms_find_seat_by_request(const struct rooms *rooms, const struct digest *request) {
    struct seat *seat;
    HASH_FIND(by_request, rooms->seats.by_request, request, sizeof *request, seat);
    return seat;
}

bool rooms_left_since(const struct rooms *rooms, const struct digest *request,
                      const struct subscriber *subscriber) {
    return seats_left_since(&rooms->seats, request, subscriber);
}

struct vacancy room_vacancy(const struct room *room) {
    struct room_state state;
    room_get_state(room, &state);
    return vacancy_of(&state, room->seats, &room->quota, room->rooms->broadcaster.options.catalog);
}

const char *room_player_account(const struct room *room, int32_t player,
                                const struct address **address) {
    const struct seat *seat = seat_of_player(room->seats, player);
    assert(seat);
    *address = seat->subscriber ? seat->subscriber->address : NULL;
    return seat->account ? seat->account : "";
}

/* ---- Commands ---- */

static struct command *add_command(struct room *room, enum command_kind kind, struct seat *seat) {
    assert(!room->broadcast.info.is_mirror && !room->broadcast.info.is_closed);
    const struct runtime *runtime = room->rooms->runtime;
    struct command *command = must_allocate(sizeof *command);
    command->kind = kind;
    command->seat = seat;
    command->arrived_ms = runtime->arrival_ms;
    command->received_ns = runtime->clock_ns();
    if (seat) seat->commands_queued++;
    DL_APPEND(room->commands, command);
    room_wake(room);
    return command;
}

static struct command *take_command(struct room *room) {
    struct command *command = room->commands;
    if (command) DL_DELETE(room->commands, command);
    return command;
}

/* Tells whoever gave the command how it went, and frees it. `message` may be empty. */
static void finish_command(struct room *room, struct command *command, enum dg_error code,
                           const char *message, bool was_stored) {
    struct seat *seat = command->seat;
    const struct dg_request *request = &command->request;
    bool is_input = request->type == DG_REQUEST_INPUT;
    if (command->reply.done) {
        command->reply.done(command->reply.context, code, *message ? message : dg_error_text(code),
                            room);
    } else if (seat) {
        struct subscriber *subscriber = seat->subscriber;
        seat->commands_queued--;
        if (code != DG_OK && command->kind == COMMAND_ADMIT) remove_seat(room, seat, code);
        if (subscriber && (code != DG_OK || (was_stored && is_input))) {
            subscriber->kind->answer(subscriber,
                                     &(struct room_answer){code, message, request->type,
                                                           is_input ? request->as.input.turn : 0});
        }
    }
    free(command);
}

void room_apply_for_seat(struct room *room, struct subscriber *subscriber,
                         const struct applicant *applicant, const struct dg_request *request) {
    struct seat *seat = seat_create(&room->rooms->seats, &room->seats, room, applicant);
    seat_occupy(seat, subscriber);
    seats_note_party(room->seats, seat, request, room->rooms->runtime->now_ms);
    struct command *command = add_command(room, COMMAND_ADMIT, seat);
    command->request = *request;
    command->identity = applicant->identity;
    notify(room, ROOM_CHANGED);
}

enum dg_error room_command(struct subscriber *subscriber, const struct dg_request *request) {
    struct seat *seat = subscriber->seat;
    /* Leaving is never refused: it frees more than it stores. */
    bool leaves = request->type == DG_REQUEST_LEAVE;
    if (!leaves && seat->commands_queued >= COMMANDS_QUEUED_MAX) return DG_RATE_LIMITED;
    add_command(seat->room, COMMAND_REQUEST, seat)->request = *request;
    if (leaves) seat_note_leave(&seat->room->rooms->seats, seat);
    if (leaves && seat->room->rooms->store_failing) broadcast_dismiss(subscriber, DG_LEFT);
    return DG_OK;
}

void room_store(struct room *room, struct room_reply reply) {
    add_command(room, COMMAND_STORE, NULL)->reply = reply;
}

void room_start(struct room *room, struct room_reply reply) {
    add_command(room, COMMAND_START, NULL)->reply = reply;
}

void room_kick(struct room *room, int32_t player, struct room_reply reply) {
    struct command *command = add_command(room, COMMAND_REQUEST, NULL);
    command->reply = reply;
    command->request = (struct dg_request){DG_REQUEST_KICK, .as.kick_player = player};
}

void room_close(struct room *room, struct room_reply reply) {
    add_command(room, COMMAND_CLOSE, NULL)->reply = reply;
}

void room_erase_player(struct room *room, int32_t player, struct room_reply reply) {
    struct command *command = add_command(room, COMMAND_ERASE, NULL);
    command->reply = reply;
    command->erased_player = player;
}

/* ---- Opening and closing ---- */

struct room *room_allocate(struct rooms *rooms, const struct room_info *info,
                           const struct room_terms *terms) {
    struct room *room = must_allocate(sizeof *room);
    if (terms) room->terms = memcpy(must_allocate(sizeof *terms), terms, sizeof *terms);
    room->rooms = rooms;
    room->expires_ms = rooms->runtime->now_ms + rooms->runtime->limits.empty_room_ms;
    room->quota.runtime = rooms->runtime;
    room->broadcast = (struct broadcast){&rooms->broadcaster, .mark_due_ms = NEVER, .info = *info};
    if (!info->is_stored) room->broadcast.info.id = rooms->next_id++;
    room->broadcast.info.epoch = store_info(rooms->store)->epoch;
    room->broadcast.info.previous_epoch = store_info(rooms->store)->previous_epoch;
    DL_APPEND(rooms->all, room);
    return room;
}

void room_add(struct room *room, int64_t snapshot_seq) {
    room->snapshot_seq = snapshot_seq;
    room->rooms->runtime->stats.rooms += !room->broadcast.info.is_mirror;
    notify(room, ROOM_ADDED);
    room_wake(room);
}

/* Leaves only what is needed by those who come back to see the end. */
static void vacate(struct room *room, enum dg_error reason) {
    struct rooms *rooms = room->rooms;
    struct command *command = room->commit ? room->commit->command : NULL;
    if (room->commit) commit_free(room->commit, &rooms->setups);
    room->commit = NULL;
    if (command) finish_command(room, command, reason, "", false);
    while ((command = take_command(room))) finish_command(room, command, reason, "", false);
    for (struct seat *seat = room->seats; seat; seat = seat->next) {
        empty_seat(room, seat, reason);
        seat_retire(&rooms->seats, seat);
    }
    quota_settle(&room->quota);
    set_running(room, false);
    rooms->runtime->stats.rooms -= !room->broadcast.info.is_mirror;
    notify(room, ROOM_CLOSED);
}

void room_destroy(struct room *room, enum dg_error reason) {
    struct rooms *rooms = room->rooms;
    if (!room->broadcast.info.is_closed) vacate(room, reason);
    while (room->seats) remove_seat(room, room->seats, reason);
    broadcast_free(&room->broadcast, reason);
    notify(room, ROOM_REMOVED);
    unwake(rooms, room);
    timers_set(&rooms->timers, &room->timer, NEVER);
    DL_DELETE(rooms->all, room);
    setup_release(&rooms->setups, room->setup);
    free(room->terms);
    free(room);
}

/* The room stays a little longer, so that a member whose link was down can still see the end. */
static void close_stored_room(struct room *room) {
    log_line(LOG_LEVEL_DEBUG, "room_closed", room->broadcast.info.id, 0, "room closed");
    vacate(room, DG_ROOM_CLOSED);
    room->broadcast.info.is_closed = true;
    room->expires_ms = room->rooms->runtime->now_ms + broadcast_kept_ms(&room->broadcast);
    broadcast_close(&room->broadcast);
}

/* ---- Deciding ---- */

/* Stops the room's clock until the store works again, and tells its players. */
static void hold(struct room *room) {
    if (room->is_held) return;
    room->is_held = room->turn_interrupted = true;
    for (struct seat *seat = room->seats; seat; seat = seat->next) {
        if (seat->player) answer(seat, (struct room_answer){DG_STORAGE_FAILED, ""});
    }
}

static int64_t start_due_ms(const struct room *room, const struct room_state *state) {
    return latest(rules_start_ms(state), room->start_retry_ms);
}

/* Returns when the situation next changes with time alone. */
static int64_t survey(struct room *room, struct situation *now, struct effects *effects) {
    const struct rooms *rooms = room->rooms;
    const struct runtime *runtime = now->runtime = rooms->runtime;
    now->catalog = rooms->broadcaster.options.catalog;
    now->store = rooms->store;
    now->info = &room->broadcast.info;
    now->quota = &room->quota;
    now->seats = room->seats;
    room_get_state(room, &now->state);
    now->view = (struct room_view){.now_ms = runtime->now_ms,
                                   .heard_ms = room->commands ? room->commands->arrived_ms
                                                              : runtime->arrival_ms,
                                   .audience = room->broadcast.audience,
                                   .turn_interrupted = room->turn_interrupted,
                                   .is_public = now->info->plan.is_public};
    const struct seat *cause;
    int64_t due_ms = seats_survey(room->seats, &now->state, &room->quota, &now->view, &cause);
    if (!cause) cause = seat_of_player(room->seats, now->state.batter);
    *effects = (struct effects){cause ? cause->limiter : NULL};
    if (room->is_running) now->view.wait_ms_min = quota_wait_ms_min(effects->cause);
    if (now->view.is_public)
        due_ms = earliest(due_ms, vacancy_changes_ms(&now->state, room->seats, &room->quota));
    due_ms = earliest(due_ms, start_due_ms(room, &now->state));
    due_ms =
        earliest(due_ms, latest(rules_deadline_ms(&now->state, &now->view), runtime->caught_up_ms));
    return room->seats || room->commands ? due_ms : earliest(due_ms, room->expires_ms);
}

/* Returns whether the room decided something unasked that can be stored. */
static bool review(struct room *room, const struct situation *now, struct decision *decision) {
    decision_clear(decision);
    decision->closes = !room->seats && !room->commands && now->view.now_ms >= room->expires_ms;
    rules_review(&now->state, &now->view, decision);
    if (!decision->event_count && !decision->closes) return false;
    if (!room->rooms->store_failing) return true;
    hold(room);
    decision_clear(decision);
    return false;
}

/* A swing that is sent again for a turn that it settled draws the same result. */
static bool repeat_result(const struct room *room, const struct command *command) {
    struct subscriber *subscriber = command->seat->subscriber;
    const struct message *result = event_ring_find_result(
        &room->broadcast.ring, command->seat->player, command->request.as.input.turn);
    if (result && subscriber) subscriber->kind->deliver(subscriber, result);
    return result != NULL;
}

/* Returns whether there is something to store. If not, the command is finished. */
static bool decide(struct room *room, struct command *command, const struct situation *now,
                   struct decision *decision, struct effects *effects) {
    struct dg_problem problem = {""};
    enum dg_error code = DG_STORAGE_FAILED;
    if (room->rooms->store_failing && command->request.type != DG_REQUEST_LEAVE) {
        /* If a turn is due, the next review holds the room and tells all its players. */
        room->turn_interrupted = true;
    } else {
        code = command_decide(command, now, decision, effects, &problem);
    }
    if (code == DG_OK && (command->kind != COMMAND_REQUEST || decision->event_count)) return true;
    if (code == DG_NOT_YOUR_TURN && repeat_result(room, command)) code = DG_OK;
    finish_command(room, command, code, problem.text, false);
    return false;
}

/* Returns false if the command is refused after all. */
static bool submit(struct room *room, struct command *command, struct situation *now,
                   struct decision *decision, const struct effects *effects) {
    struct rooms *rooms = room->rooms;
    struct pending_commit *commit =
        commit_prepare(now, decision, effects, room->snapshot_seq, &rooms->setups);
    if (!commit && command && command->kind != COMMAND_CLOSE) {
        finish_command(room, command, DG_BAD_MESSAGE,
                       "The server could not record this, and has logged why.", false);
        return false;
    }
    if (!commit) {
        /* The room would decide the same again at once, so it cannot go on. */
        room_get_state(room, &now->state);
        decision_clear(decision);
        decision->closes = true;
        commit =
            must_have(commit_prepare(now, decision, effects, room->snapshot_seq, &rooms->setups));
    }
    for (int32_t i = 0; i < commit->stored.event_count; i++) {
        quota_charge(&room->quota, effects->cause, commit->events[i], &now->state.setup->rules.room,
                     now->state.match.turns);
        room_charge_deliveries(room, effects->cause);
    }
    commit->room = room;
    commit->command = command;
    if (command) commit->stored.record = command->reply.record;
    commit->submitted_ns = rooms->runtime->clock_ns();
    room->commit = commit;
    store_submit(rooms->store, &commit->stored);
    return true;
}

/* Works through the queue until a commit is submitted. Returns when the room is next due. */
static int64_t work(struct room *room) {
    /* Those whom a stopping server dismisses must not be stored as absent. */
    if (room->rooms->runtime->stopping) {
        for (struct command *late; (late = take_command(room));)
            finish_command(room, late, DG_SHUTTING_DOWN, "", false);
        return NEVER;
    }
    for (;;) {
        struct situation now;
        struct decision decision;
        struct effects effects;
        struct command *command = NULL;
        int64_t due_ms = survey(room, &now, &effects);
        if (!review(room, &now, &decision)) {
            if (now.view.now_ms >= start_due_ms(room, &now.state)) {
                room->start_retry_ms = now.view.now_ms + START_RETRY_MS;
                room_start(room, (struct room_reply){0});
            }
            command = take_command(room);
            if (!command) return room->is_held ? NEVER : due_ms;
            if (!decide(room, command, &now, &decision, &effects)) continue;
        }
        if (submit(room, command, &now, &decision, &effects)) return NEVER;
    }
}

static void attend(struct room *room) {
    struct rooms *rooms = room->rooms;
    const struct room_info *info = &room->broadcast.info;
    int64_t due_ms = info->is_closed ? room->expires_ms : NEVER;
    if (!info->is_closed) {
        broadcast_confirm(&room->broadcast);
        if (!room->commit && !info->is_mirror) due_ms = work(room);
        notify(room, ROOM_CHANGED);
        if (room->commit) return;
        due_ms = earliest(due_ms, room->broadcast.mark_due_ms);
    }
    /* A room whose first command was refused never comes to be. */
    if (!info->is_stored || (info->is_closed && rooms->runtime->now_ms >= due_ms)) {
        room_destroy(room, DG_ROOM_CLOSED);
    } else {
        timers_set(&rooms->timers, &room->timer, due_ms);
    }
}

/* ---- Applying ---- */

static void update_seats(struct room *room, const struct room_state *state, bool has_started) {
    const struct runtime *runtime = room->rooms->runtime;
    struct seat *seat, *after;
    DL_FOREACH_SAFE(room->seats, seat, after) {
        if (has_started) seat->has_wish = false;
        seat->wakes = seat->wakes && state_is_idle(state, seat->player);
        if (!seat->player || dg_team_find(&state->match.team, seat->player) >= 0) continue;
        room->expires_ms = runtime->now_ms + runtime->limits.empty_room_ms;
        log_line(LOG_LEVEL_DEBUG, "player_removed", room->broadcast.info.id, seat->player,
                 "seat given up");
        remove_seat(room, seat, seat->farewell ? seat->farewell : DG_KICKED);
    }
}

static void seat_newcomer(struct room *room, struct seat *seat, int32_t player) {
    struct seat *former = seat_of_player(room->seats, player);
    seat->awaited = former && former->awaited;
    if (former) remove_seat(room, former, DG_REPLACED);
    seat->player = player;
    log_line(LOG_LEVEL_DEBUG, "player_joined", room->broadcast.info.id, player, "seat taken");
    if (seat->subscriber) enter(seat, &(struct dg_position){.known = false});
}

static void apply(struct room *room, struct pending_commit *commit) {
    struct room_state state;
    state_unpack(commit->state, &state);
    bool has_started = commit->setup != NULL;
    replace_state(room, &state, commit->state, has_started);
    commit_change_plan(commit, &room->broadcast.info.plan);
    commit->state = NULL;
    commit->setup = NULL;
    room->broadcast.info.is_stored = true;
    if (commit->stored.snapshot) room->snapshot_seq = commit->stored.snapshot_seq;
    if (commit->reopens_turn) room->turn_interrupted = false;
    update_seats(room, &state, has_started);
    if (commit->stored.erased_player)
        event_ring_erase_player(&room->broadcast.ring, commit->stored.erased_player);
    commit_report(commit, &room->broadcast.info, &state, room->rooms->runtime);
    for (int32_t i = 0; i < commit->stored.event_count; i++) {
        broadcast_publish(&room->broadcast, commit->events[i]);
        commit->events[i] = NULL;
    }
    if (commit->effects.newcomer)
        seat_newcomer(room, commit->effects.newcomer, commit->effects.newcomer_player);
    notify(room, ROOM_CHANGED);
    commit_report_latency(commit, room->rooms->runtime);
}

static void finish_commit(struct pending_commit *commit) {
    struct room *room = commit->room;
    assert(room->commit == commit);
    bool stored = commit->stored.stored, closes = stored && commit->stored.closes;
    if (stored) apply(room, commit);
    room->rooms->store_failing |= !stored;
    struct command *command = commit->command;
    room->commit = NULL;
    commit_free(commit, &room->rooms->setups);
    if (command) finish_command(room, command, stored ? DG_OK : DG_STORAGE_FAILED, "", stored);
    if (!stored) hold(room);
    if (closes) close_stored_room(room);
    room_wake(room);
}

/* ---- All rooms ---- */

static void release_held_rooms(struct rooms *rooms) {
    if (!rooms->store_failing || store_health(rooms->store) == STORE_FAILING) return;
    rooms->store_failing = false;
    for (struct room *room = rooms->all; room; room = room->next) {
        if (room->is_held) room_wake(room);
        room->is_held = false;
    }
}

void rooms_advance(struct rooms *rooms, bool is_congested) {
    release_held_rooms(rooms);
    for (struct timer *due; (due = timers_take_due(&rooms->timers, rooms->runtime->now_ms));) {
        room_wake(CONTAINER_OF(due, struct room, timer));
    }
    while (true) {
        for (struct room *room; (room = rooms->due);) {
            unwake(rooms, room);
            attend(room);
        }
        store_flush(rooms->store);
        struct store_commit *stored = store_collect(rooms->store);
        if (!stored) break;
        for (struct store_commit *after; stored; stored = after) {
            after = stored->next;
            finish_commit(CONTAINER_OF(stored, struct pending_commit, stored));
        }
    }
    rooms->is_congested = is_congested;
    if (!is_congested) broadcaster_serve(&rooms->broadcaster);
    if (!is_congested && !rooms->broadcaster.waiting) relays_serve(&rooms->broadcaster);
}

int64_t rooms_due_ms(const struct rooms *rooms) {
    int64_t now_ms = rooms->runtime->now_ms;
    if (rooms->due) return now_ms;
    const struct broadcaster *broadcaster = &rooms->broadcaster;
    int64_t serve_ms = broadcaster->waiting ? now_ms : timers_next_ms(&broadcaster->relay_timers);
    return earliest(timers_next_ms(&rooms->timers), latest(serve_ms, now_ms + rooms->is_congested));
}

void rooms_announce_drain(struct rooms *rooms) {
    for (struct room *room = rooms->all; room; room = room->next) {
        if (!room->broadcast.info.is_mirror) broadcast_tell_drain(&room->broadcast);
    }
}

void rooms_dismiss_spectators(struct rooms *rooms) {
    for (struct room *room = rooms->all; room; room = room->next) {
        broadcast_dismiss_spectators(&room->broadcast, DG_SHUTTING_DOWN);
    }
}

void rooms_remove_banned(struct rooms *rooms, int64_t account_key) {
    for (struct account_link *link = account_index_find(&rooms->seats.by_account, account_key);
         link; link = link->next) {
        struct seat *seat = CONTAINER_OF(link, struct seat, by_account);
        seat->farewell = DG_BANNED;
        if (seat->subscriber) broadcast_dismiss(seat->subscriber, DG_BANNED);
        room_wake(seat->room);
    }
}

const struct rooms_options *rooms_options(const struct rooms *rooms) {
    return &rooms->broadcaster.options;
}

void rooms_set_nodes(struct rooms *rooms, node_lister *list, void *context) {
    rooms->broadcaster.list_nodes = list;
    rooms->broadcaster.nodes_context = context;
}

void rooms_set_catalog(struct rooms *rooms, const struct catalog *catalog) {
    rooms->broadcaster.options.catalog = catalog;
}

struct rooms *rooms_create(const struct rooms_options *options) {
    struct rooms *rooms = must_allocate(sizeof *rooms);
    *rooms = (struct rooms){{*options},
                            options->runtime,
                            options->store,
                            store_info(options->store)->first_free_room_id,
                            .seats.runtime = options->runtime,
                            .setups.digest_key = options->runtime->digest_key};
    return rooms;
}

void rooms_destroy(struct rooms *rooms) {
    struct room *room, *after;
    DL_FOREACH_SAFE(rooms->all, room, after) room_destroy(room, DG_SHUTTING_DOWN);
    timers_free(&rooms->timers);
    timers_free(&rooms->broadcaster.relay_timers);
    free(rooms);
}
