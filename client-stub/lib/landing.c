#include "client-stub/lib/landing.h"

static bool is_waiting(const struct dg_landing *landing) {
    return landing->has_result || landing->has_ended;
}

static bool cuts_flight_short(const struct dg_client_event *event) {
    return event->type == DG_CLIENT_RESULT || event->type == DG_CLIENT_STARTED ||
           event->type == DG_CLIENT_JOINED || event->type == DG_CLIENT_CLOSED;
}

static bool tell(struct dg_landing *landing, struct dg_client_event *event) {
    *event = (struct dg_client_event){landing->has_result ? DG_CLIENT_LANDED : DG_CLIENT_FINAL};
    event->as.room = landing->has_result ? landing->result : landing->ended;
    *(landing->has_result ? &landing->has_result : &landing->has_ended) = false;
    return true;
}

static void note(struct dg_landing *landing, const struct dg_room *room,
                 const struct dg_client_event *event) {
    if (event->type == DG_CLIENT_ENDED) {
        landing->has_ended = true;
        landing->ended = event->as.room;
    }
    if (event->type != DG_CLIENT_RESULT) return;
    const struct dg_result *result = &event->as.room.as.result;
    landing->has_result = true;
    landing->result = event->as.room;
    landing->due_ms = room->session->now_ms;
    if (result->play.flew) {
        landing->due_ms = room->view->ball.contact_ms +
                          dg_game(result->game)->summarize(&result->play).landing_ms;
    }
}

static int64_t due_ms(const struct dg_landing *landing, const struct dg_room *room) {
    if (landing->has_next || (landing->has_ended && !landing->has_result))
        return room->session->now_ms;
    return landing->has_result ? landing->due_ms : DG_NEVER;
}

bool dg_landing_poll(struct dg_landing *landing, struct dg_room *room,
                     struct dg_client_event *event) {
    if (is_waiting(landing) && room->session->now_ms >= due_ms(landing, room))
        return tell(landing, event);
    if (landing->has_next) {
        *event = landing->next;
    } else if (!dg_room_poll(room, event)) {
        return false;
    }
    landing->has_next = is_waiting(landing) && cuts_flight_short(event);
    if (landing->has_next) {
        landing->next = *event;
        return tell(landing, event);
    }
    note(landing, room, event);
    return true;
}

int64_t dg_landing_deadline_ms(const struct dg_landing *landing, const struct dg_room *room) {
    return dg_earlier(due_ms(landing, room), dg_room_deadline_ms(room));
}
