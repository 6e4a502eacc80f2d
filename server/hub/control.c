/* What operators, backends and web pages may ask of this node's rooms. */
#include "proto/text.h"
#include "server/hub/audience.h"
#include "server/hub/inspect.h"
#include "server/hub/orders.h"
#include "server/hub/post.h"
#include "server/hub/seat.h"
#include "server/hub/session.h"
#include "server/hub/venue.h"

void venue_inspect(const struct venue *venue, struct control_room *room) {
    venue_describe(venue, &room->listing);
    room->number = venue->id;
    room->is_public = venue->plan.is_public;
    room->load = venue->plan.load;
    room->code = venue->code;
    room->setup = venue->room->setup;
    room->match = &venue->room->match;
    for (int32_t i = 0; i < room->match->team.count; i++) {
        const struct seat *seat = seat_of_player(venue, room->match->team.players[i].id);
        room->accounts[i] = seat && seat->account ? seat->account : "";
        room->addresses[i][0] = '\0';
        if (seat && seat->session)
            address_format(link_address(seat->session->link), room->addresses[i]);
    }
}

void control_each_room(struct server *server, int64_t after,
                       bool (*visit)(void *context, const struct control_room *room),
                       void *context) {
    struct venue *venue;
    HASH_FIND(hh, server->venues, &after, sizeof after, venue);
    for (venue = venue ? venue : server->venues; venue; venue = venue->hh.next) {
        if (venue->id <= after || venue->record_seq < 0) continue;
        struct control_room room;
        venue_inspect(venue, &room);
        if (!visit(context, &room)) return;
    }
}

static struct venue *find(struct server *server, const char *name) {
    char code[DG_CODE_BYTES];
    enum dg_role role;
    struct venue *venue = venue_find_by_id(server, name);
    if (!venue && code_normalize(name, code)) venue = venue_find_by_code(server, code, &role);
    return venue && !venue->mirror && !venue->closed_until_ms && venue->record_seq >= 0 ? venue
                                                                                        : NULL;
}

bool control_find_room(struct server *server, const char *name, struct control_room *room) {
    const struct venue *venue = find(server, name);
    if (venue) venue_inspect(venue, room);
    return venue != NULL;
}

void control_list_public(struct server *server, struct dg_rooms *rooms) {
    rooms->count = rooms->nodes_silent = 0;
    rooms->total = server->list_lengths[VENUES_PUBLIC];
    for (const struct venue *venue = venue_first(server, VENUES_PUBLIC);
         venue && rooms->count < DG_ROOMS_LISTED_MAX; venue = venue_after(venue, VENUES_PUBLIC)) {
        venue_describe(venue, &rooms->rooms[rooms->count++]);
    }
}

static void refuse(struct control_reply reply, enum dg_error code, const char *message) {
    reply.done(reply.context, code, *message ? message : dg_error_text(code), NULL);
}

void control_create_room(struct server *server, const struct dg_room_plan *plan,
                         struct control_reply reply) {
    enum dg_error code;
    struct dg_problem problem = {""};
    struct venue *venue = venue_open(server, plan, &code, &problem);
    if (venue) {
        order_add(venue, ORDER_OPEN, NULL)->reply = reply;
    } else {
        refuse(reply, code, problem.text);
    }
}

static struct order *give_order(struct server *server, const char *room, enum order_kind kind,
                                struct control_reply reply) {
    struct venue *venue = find(server, room);
    if (!venue || server->stopping) {
        refuse(reply, venue ? DG_SHUTTING_DOWN : DG_NO_SUCH_ROOM, "");
        return NULL;
    }
    struct order *order = order_add(venue, kind, NULL);
    order->reply = reply;
    return order;
}

void control_kick(struct server *server, const char *room, int32_t player_id,
                  struct control_reply reply) {
    struct order *order = give_order(server, room, ORDER_REQUEST, reply);
    if (!order) return;
    order->request.type = DG_REQUEST_KICK;
    order->request.as.kick_player = player_id;
}

void control_close_room(struct server *server, const char *room, struct control_reply reply) {
    give_order(server, room, ORDER_CLOSE, reply);
}

bool control_announce(struct server *server, const char *room, const char *text) {
    struct dg_reply reply;
    reply.type = DG_REPLY_NOTICE;
    DG_TEXT_COPY(reply.as.notice, text);
    dg_text_make_printable(reply.as.notice);
    struct venue *venue = room ? find(server, room) : server->venues;
    if (room && !venue) return false;
    for (; venue; venue = room ? NULL : venue->hh.next) {
        audience_tell(venue, post_of_reply(server, &reply));
    }
    return true;
}

void control_set_bans(struct server *server, const struct ip_range *ranges, size_t count) {
    server->bans = must_resize(server->bans, (count + 1) * sizeof *ranges);
    server->ban_count = count;
    if (count) memcpy(server->bans, ranges, count * sizeof *ranges);
    for (int list = 0; list < SESSION_LIST_COUNT; list++) {
        struct session *session, *after;
        DL_FOREACH_SAFE(server->sessions[list], session, after) {
            if (!control_is_banned(server, &link_address(session->link)->ip)) continue;
            if (session->seat) session->seat->farewell = DG_BANNED;
            session_dismiss(session, DG_BANNED);
        }
    }
}

bool control_is_banned(const struct server *server, const struct ip *ip) {
    return ip_ranges_contain(server->bans, server->ban_count, ip);
}

bool control_is_trusted(const struct server *server, const struct ip *ip) {
    return ip_ranges_contain(server->options.trusted, server->options.trusted_count, ip);
}

const char *control_node_prefix(const struct server *server) {
    return server->prefix;
}
