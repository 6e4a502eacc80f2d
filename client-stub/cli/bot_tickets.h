/* Tickets for bots, on a server that asks for them. */
#ifndef DG_CLI_BOT_TICKETS_H
#define DG_CLI_BOT_TICKETS_H

#include "proto/ticket.h"
#include "server/base/paths.h"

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

#endif
