/* Which server a command dials, which ticket it shows, and why it trusts that server's key: a pin,
 * loopback, or the key that was remembered on first use. */
#ifndef DG_CLI_CONNECTION_H
#define DG_CLI_CONNECTION_H

#include "client-stub/cli/options.h"
#include "proto/ticket.h"
#include "server/base/paths.h"

#include <stdio.h>

struct dg_view;

#define CONNECTION_DEFAULT_SERVER "127.0.0.1:7420"

struct connection {
    const char *server, *known_servers, *websocket_url;
    int32_t transport; /* enum dg_transport */
    struct option_texts given_pins;

    bool is_loopback, remembered;
    char pins[DG_CLIENT_PINS_MAX * DG_CLIENT_KEY_TEXT_BYTES + 1];
    char known_path[PATH_MAX];
};

extern const char *const connection_transports[];

/* clang-format off */
#define CONNECTION_OPTIONS(connection) \
    {"--server", "HOST:PORT", "the server (default " CONNECTION_DEFAULT_SERVER ")", \
     .text = &(connection).server, .variable = "DINGER_SERVER"}, \
    {"--pin", "KEY", "accept only this public key; may be repeated", \
     .texts = &(connection).given_pins, .variable = "DINGER_PIN"}, \
    {"--known-servers", "FILE", "remember keys here, even on loopback", \
     .text = &(connection).known_servers}, \
    {"--transport", "NAME", "to connect by", .choice = &(connection).transport, \
     .choices = connection_transports, .variable = "DINGER_TRANSPORT"}, \
    {"--websocket-url", "URL", "if not ws://SERVER/api/play", \
     .text = &(connection).websocket_url, .variable = "DINGER_WEBSOCKET_URL"}
#define TICKET_OPTION(ticket) \
    {"--ticket", "JWT", "a join ticket, if the server needs one", \
     .text = &(ticket), .variable = "DINGER_TICKET"}
/* clang-format on */

/* Sets the options' server, transport and pins, which then point into `connection`. Asks a server
 * that it has not met for its key. This and the next three exit if they fail. */
void connection_trust(struct connection *connection, struct dg_client_options *options);
struct dg_client *connection_open(const struct dg_client_options *options);
struct dg_client *connection_open_sharing(const struct dg_client_options *options,
                                          struct dg_view *shared);
/* Exits unless a libdinger request succeeded. Use it where only bad input can cause an error. */
void connection_require(const struct dg_client *client, int32_t error);

/* Says why a client was closed, and returns the exit status. */
int connection_explain(const struct connection *connection, const struct dg_client_error *error);
/* Prints the commands and the link by which others reach a player's room. */
void connection_invite(const struct connection *connection, const struct dg_seat *seat,
                       const char *command, FILE *out);
/* Gives up the seat, and waits a moment for the server to hear of it. */
void connection_leave(struct dg_client *client);

/* Tickets for bots, on a server that asks for them. */
struct bot_tickets {
    const char *path; /* NULL for no tickets. */
    char secret[PATHS_SECRET_BYTES];
};

/* clang-format off */
#define BOT_TICKETS_OPTION(tickets) \
    {"--ticket-secret", "FILE", "mint a ticket for each bot", .text = &(tickets).path}
/* clang-format on */

/* Both exit if the secret will not do. Without one, a ticket is empty. */
void bot_tickets_read(struct bot_tickets *tickets);
void bot_tickets_mint(const struct bot_tickets *tickets, const char *name,
                      char text[DG_TICKET_TEXT_BYTES]);

/* A steady clock. */
int64_t connection_now_us(void);
int64_t connection_now_ms(void);

#endif
