/* What operators, backends and web pages may ask of this node's rooms. */
#ifndef DG_SERVER_CONTROL_H
#define DG_SERVER_CONTROL_H

#include "server/server.h"

struct control_room {
    struct dg_client_room listing; /* Its `id` begins with the node's prefix. */
    int64_t number;                /* The id in the store and the log. */
    bool is_public, load;
    const char *code; /* A secret: for the admin port only. */
    const struct dg_setup *setup;
    const struct dg_match *match;
    /* By seat. An account is empty without a ticket, and an address when not connected. */
    const char *accounts[DG_SEATS_MAX];
    char addresses[DG_SEATS_MAX][ADDRESS_TEXT_BYTES];
};

/* Visits rooms oldest first, from the one after number `after`, until `visit` returns false. */
void control_each_room(struct server *server, int64_t after,
                       bool (*visit)(void *context, const struct control_room *room),
                       void *context);
/* `name` is a room's id or either of its codes. What is filled in lasts until the next call. */
bool control_find_room(struct server *server, const char *name, struct control_room *room);
/* This node's public rooms. */
void control_list_public(struct server *server, struct dg_rooms *rooms);

/* Called once, now or when the change is stored. `room` is NULL unless a room was made. */
struct control_reply {
    void (*done)(void *context, enum dg_error code, const char *message,
                 const struct control_room *room);
    void *context;
};
void control_create_room(struct server *server, const struct dg_room_plan *plan,
                         struct control_reply reply);
void control_kick(struct server *server, const char *room, int32_t player_id,
                  struct control_reply reply);
void control_close_room(struct server *server, const char *room, struct control_reply reply);

/* Sends a `notice` to one room, or to all if `room` is NULL. False if there is no such room. */
bool control_announce(struct server *server, const char *room, const char *text);

/* Replaces the banned ranges, and disconnects those within them. */
void control_set_bans(struct server *server, const struct ip_range *ranges, size_t count);
bool control_is_banned(const struct server *server, const struct ip *ip);
bool control_is_trusted(const struct server *server, const struct ip *ip);

const char *control_node_prefix(const struct server *server);

#endif
