#include "server/hub/orders.h"

#include "proto/text.h"
#include "server/hub/audience.h"
#include "server/hub/inspect.h"
#include "server/hub/seat.h"
#include "server/hub/session.h"
#include "server/hub/setups.h"
#include "server/hub/step.h"
#include "server/hub/venue.h"

#include <sodium.h>

struct order *order_add(struct venue *venue, enum order_kind kind, struct seat *seat) {
    struct order *order = must_allocate(sizeof *order);
    order->kind = kind;
    order->seat = seat;
    order->arrived_ms = hub_arrival_ms(venue->server);
    order->received_ns = hub_clock_ns(venue->server);
    if (seat) seat->orders_queued++;
    DL_APPEND(venue->orders, order);
    venue_wake(venue);
    return order;
}

void orders_forget_seat(struct seat *seat) {
    struct venue *venue = seat->venue;
    if (venue->step && venue->step->order && venue->step->order->seat == seat) {
        venue->step->order->seat = NULL;
    }
    struct order *order, *after;
    DL_FOREACH_SAFE(venue->orders, order, after) {
        if (order->seat != seat) continue;
        DL_DELETE(venue->orders, order);
        free(order);
    }
}

void order_finish(struct venue *venue, struct order *order, enum dg_error code,
                  const char *message) {
    struct seat *seat = order->seat;
    if (seat) seat->orders_queued--;
    if (order->reply.done) {
        struct control_room room;
        bool opened = order->kind == ORDER_OPEN && code == DG_OK;
        if (opened) venue_inspect(venue, &room);
        order->reply.done(order->reply.context, code, *message ? message : dg_error_text(code),
                          opened ? &room : NULL);
    } else if (code != DG_OK && seat && order->kind == ORDER_ADMIT) {
        if (seat->session) session_turn_away(seat->session, code, message);
        seat_destroy(seat, code);
    } else if (code != DG_OK && seat && seat->session) {
        session_refuse(seat->session, code, message, &order->request);
    }
    free(order);
}

static struct order *take_order(struct venue *venue) {
    struct order *order = venue->orders;
    if (order) DL_DELETE(venue->orders, order);
    return order;
}

void orders_cancel(struct venue *venue, enum dg_error reason) {
    struct order *order = venue->step ? venue->step->order : NULL;
    if (venue->step) step_free(venue->step);
    venue->step = NULL;
    if (order) order_finish(venue, order, reason, "");
    while ((order = take_order(venue))) order_finish(venue, order, reason, "");
}

static enum dg_error decide_admission(struct step *step, const struct room_view *view,
                                      struct dg_problem *problem) {
    const struct venue *venue = step->venue;
    struct seat *seat = step->order->seat;
    const struct seat *former = seat->account ? seat_of_account(venue, seat->account) : NULL;
    if (!former) {
        enum dg_error code = room_admit(venue->room, view, &step->order->request.as.join.applicant,
                                        step->decision, problem);
        if (code == DG_OK) code = venue_check_disk(venue->server, problem);
        if (code == DG_OK) {
            code = quota_check(venue->server, &venue->quota, seat->guard, RESERVE_EIGHTH, problem);
        }
        if (code != DG_OK) return code;
    }
    step->newcomer = seat;
    step->newcomer_player = former ? former->player : venue->room->last_player_id + 1;
    return DG_OK;
}

/* A match takes the catalog as it is now, with all that the host has chosen so far. */
static enum dg_error decide_start(struct step *step, const struct room_view *view,
                                  struct dg_problem *problem) {
    const struct venue *venue = step->venue;
    const struct server *server = venue->server;
    enum dg_error code = room_may_start(venue->room, step->order->seat->player);
    if (code != DG_OK) return code;
    if (server->draining) return DG_DRAINING;

    const struct dg_choices *asked = &step->order->request.as.start;
    step->choices = venue->plan.choices;
    if (*asked->park) DG_TEXT_COPY(step->choices.park, asked->park);
    dg_rule_choices_merge(&step->choices.rules, &asked->rules);
    struct dg_setup setup;
    code = setup_choose(server, venue->plan.game, &step->choices, &setup, problem);
    if (code == DG_OK) code = venue_check_disk(server, problem);
    if (code == DG_OK) {
        code = quota_check_match(server, &venue->quota, step->guard, &setup.rules.room, problem);
    }
    if (code != DG_OK) return code;

    uint8_t secret[SECRET_BYTES];
    char match_id[DG_MATCH_ID_BYTES];
    randombytes_buf(secret, sizeof secret);
    secret_format(secret, match_id);
    return room_start(venue->room, view, &setup, match_id, step->decision, problem);
}

static const struct post *find_settled(const struct venue *venue, int32_t player, int32_t turn) {
    for (uint32_t i = venue->journal.count; i > 0; i--) {
        const struct post *post = journal_at(&venue->journal, i - 1);
        if (post->turn && post->turn <= turn) {
            return post->turn == turn && post->player == player ? post : NULL;
        }
    }
    return NULL;
}

static enum dg_error decide_input(struct step *step, const struct room_view *view,
                                  struct dg_problem *problem) {
    const struct seat *seat = step->order->seat;
    const struct dg_turn_input *input = &step->order->request.as.input;
    enum dg_error code =
        room_play(step->venue->room, view, seat->player, input, step->decision, problem);
    /* A turn that was played is paced by the match, so it does not count as a message. */
    if (code == DG_OK && seat->session) session_charge(seat->session, -1);
    if (code != DG_NOT_YOUR_TURN) return code;
    const struct post *settled = find_settled(step->venue, seat->player, input->turn);
    if (settled && seat->session) session_send(seat->session, settled);
    return settled ? DG_OK : code;
}

/* The next review stores it, as soon as the room may. */
static enum dg_error decide_ready(struct step *step, struct dg_problem *problem) {
    enum dg_error code = venue_check_disk(step->venue->server, problem);
    if (code != DG_OK) return code;
    step->order->seat->has_wish = true;
    step->order->seat->wants_ready = step->order->request.as.ready;
    return DG_OK;
}

static enum dg_error decide_lock(struct step *step, const struct room_view *view,
                                 struct dg_problem *problem) {
    const struct venue *venue = step->venue;
    enum dg_error code = room_lock(venue->room, view, step->order->seat->player,
                                   step->order->request.as.locked, step->decision);
    if (code != DG_OK || !step->decision->event_count) return code;
    code = venue_check_disk(venue->server, problem);
    if (code != DG_OK) return code;
    return quota_check(venue->server, &venue->quota, step->guard, RESERVE_NONE, problem);
}

static enum dg_error decide_request(struct step *step, const struct room_view *view,
                                    struct dg_problem *problem) {
    const struct room *room = step->venue->room;
    const struct dg_request *request = &step->order->request;
    int32_t player = step->order->seat ? step->order->seat->player : 0;
    switch (request->type) {
    case DG_REQUEST_INPUT:
        return decide_input(step, view, problem);
    case DG_REQUEST_START:
        return decide_start(step, view, problem);
    case DG_REQUEST_READY:
        return decide_ready(step, problem);
    case DG_REQUEST_LOCK:
        return decide_lock(step, view, problem);
    default:
        return room_kick(room, view, player, request->as.kick_player, step->decision);
    }
}

/* Returns whether there is something to store. If not, the order is finished. */
static bool decide_order(struct step *step, const struct room_view *view) {
    struct order *order = step->order;
    struct venue *venue = step->venue;
    struct dg_problem problem;
    problem.text[0] = '\0';
    enum dg_error code = DG_OK;
    step->guard = order->seat ? order->seat->guard : NULL;
    if (order->request.type == DG_REQUEST_LEAVE) {
        /* The next review takes the seat away, as soon as that can be stored. */
        order->seat->farewell = DG_LEFT;
    } else if (venue->server->store_failing) {
        code = DG_STORAGE_FAILED;
        /* If a turn is due, the next review holds the room and tells all its players. */
        venue->room->turn_interrupted = true;
    } else if (order->kind == ORDER_ADMIT) {
        code = decide_admission(step, view, &problem);
    } else if (order->kind == ORDER_REQUEST) {
        code = decide_request(step, view, &problem);
    } else if (order->kind == ORDER_CLOSE) {
        room_close(venue->room, view, step->decision);
    }
    if (code == DG_OK && (order->kind != ORDER_REQUEST || step->decision->event_count)) return true;
    step->order = NULL;
    order_finish(venue, order, code, problem.text);
    return false;
}

static int64_t empty_until_ms(const struct venue *venue) {
    if (venue->seats || venue->orders) return NEVER;
    return venue->opened_ms + venue->server->options.limits.empty_room_ms;
}

/* Returns whether the room decided something unasked that can be stored. */
static bool review(struct step *step, const struct room_view *view) {
    struct venue *venue = step->venue;
    struct room_decision *decision = step->decision;
    room_review(venue->room, view, decision);
    if (view->now_ms >= empty_until_ms(venue)) decision->closes = true;
    if (!decision->event_count && !decision->closes) return false;
    if (!venue->server->store_failing) return true;
    venue_hold(venue);
    decision->event_count = 0;
    decision->closes = false;
    return false;
}

/* Works through the queue until a step is submitted. Returns when the venue is next due. */
static int64_t decide(struct venue *venue) {
    for (;;) {
        struct room_view view;
        const struct seat *cause;
        int64_t due_ms = seats_survey(venue, &view, &cause);
        if (!cause) cause = seat_of_player(venue, venue->room->batter);
        struct room_decision decision; /* Its events are left uncleared, because they are large. */
        decision.event_count = 0;
        decision.closes = false;
        struct step step = {
            .venue = venue, .decision = &decision, .guard = cause ? cause->guard : NULL};
        if (!review(&step, &view)) {
            step.order = take_order(venue);
            if (!step.order) {
                if (venue->listings[VENUES_HELD].prev) return NEVER;
                due_ms = earliest(due_ms, empty_until_ms(venue));
                return earliest(due_ms, latest(room_deadline_ms(venue->room, &view),
                                               venue->server->caught_up_ms));
            }
            if (!decide_order(&step, &view)) continue;
        }
        if (step_submit(&step)) return NEVER;
    }
}

static void attend(struct venue *venue) {
    struct server *server = venue->server;
    if (venue->closed_until_ms) {
        if (server->now_ms >= venue->closed_until_ms) venue_destroy(venue, DG_ROOM_CLOSED);
        return;
    }
    audience_confirm(venue);
    venue_offer(venue);
    if (venue->step) return;
    int64_t due_ms = venue->mirror || server->stopping ? NEVER : decide(venue);
    if (venue->step) return;
    if (venue->record_seq < 0 && !venue->mirror) {
        /* Its first player was refused, so it never came to be. */
        venue_destroy(venue, DG_ROOM_CLOSED);
        return;
    }
    deadlines_set(&server->deadlines, &venue->deadline, earliest(due_ms, venue->mark_due_ms));
}

static void release_held(struct server *server) {
    if (server->store_failing && store_health(server->store) == STORE_FAILING) return;
    server->store_failing = false;
    for (struct venue *venue; (venue = venue_first(server, VENUES_HELD));) {
        venue_list(venue, VENUES_HELD, false);
        venue_wake(venue);
    }
}

void orders_run(struct server *server) {
    release_held(server);
    for (struct deadline *due; (due = deadlines_take_due(&server->deadlines, server->now_ms));) {
        venue_wake(CONTAINER_OF(due, struct venue, deadline));
    }
    for (;;) {
        for (struct venue *venue; (venue = venue_first(server, VENUES_DUE));) {
            venue_list(venue, VENUES_DUE, false);
            attend(venue);
        }
        store_flush(server->store);
        struct store_commit *commit = store_collect(server->store);
        if (!commit) return;
        for (struct store_commit *after; commit; commit = after) {
            after = commit->next;
            step_finish(commit);
        }
    }
}
