/* The handlers that the route table names, and how they read their arguments. */
#ifndef DG_SERVER_HANDLER_H
#define DG_SERVER_HANDLER_H

#include "proto/ticket.h"
#include "server/http/response.h"

struct exchange;
struct history_query;

/* The longest thing that a path names is an account. */
enum { ROUTE_NAME_BYTES = DG_TICKET_CLAIM_BYTES };

/* One call of a handler. It lasts only until the handler returns, so copy `reply` to answer later.
 */
struct call {
    struct api *api;
    const struct api_request *request;
    struct api_reply reply;
    struct exchange *exchange;   /* NULL for a JSON route, whose request may be another node's. */
    char name[ROUTE_NAME_BYTES]; /* What the {name} in the route's path stood for. */
    const char *file;            /* The route's, or NULL. */
};

/* Must answer exactly once, now or later. */
typedef void route_handler(const struct call *call);

/* page_handlers.c */
route_handler page_file, page_events, page_not_found;
/* upgrade.c */
route_handler upgrade_to_websocket;
/* public_handlers.c */
route_handler public_health, public_readiness, public_rooms, public_parks, public_recent_matches,
    public_match;
extern const struct dg_schema recent_matches_query, match_query;
/* board_handlers.c */
route_handler public_leaderboard, admin_inspect_account, admin_list_perfects, admin_unrank_match;
extern const struct dg_schema leaderboard_query, history_page_query;
/* admin_handlers.c */
route_handler admin_metrics, admin_status, admin_list_nodes, admin_list_rooms, admin_create_room,
    admin_inspect_room, admin_start_match, admin_kick, admin_close_room, admin_announce,
    admin_drain, admin_reload, admin_list_matches;
extern const struct dg_schema room_page_query, kick_body, announcement_body;
/* moderation_handlers.c */
route_handler admin_list_bans, admin_add_ban, admin_remove_ban, admin_erase_account;
extern const struct dg_schema ban_list_query, ban_body, unban_query;

/* On false, each has answered the call with what was wrong. */
bool call_read_query(const struct call *call, const struct dg_schema *schema, void *value);
bool call_read_body(const struct call *call, const struct dg_schema *schema, void *value);
/* Answers the call, later, with what the history thread finds. */
void call_ask_history(const struct call *call, struct history_query *query);

#endif
