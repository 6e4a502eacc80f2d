#include "client-stub/cli/bot_tickets.h"

#include "client-stub/cli/terminal.h"
#include "proto/text.h"

#include <string.h>
#include <time.h>

/* A spectator shows its ticket at each reconnection, so it must outlast the longest load. */
enum { LIFE_S = 14 * 86400 };

void bot_tickets_read(struct bot_tickets *tickets) {
    struct dg_problem problem;
    if (tickets->path && !paths_read_secret(tickets->path, tickets->secret, &problem))
        terminal_exit(EXIT_USAGE, "%s", problem.text);
}

void bot_tickets_mint(const struct bot_tickets *tickets, const char *name,
                      char text[DG_TICKET_TEXT_BYTES]) {
    text[0] = '\0';
    if (!tickets->path) return;
    struct dg_ticket ticket = {.expires_s = time(NULL) + LIFE_S};
    snprintf(ticket.subject, sizeof ticket.subject, "dinger:%s", name);
    DG_TEXT_COPY(ticket.name, name);
    struct dg_problem problem;
    if (!dg_ticket_mint(&ticket, (const uint8_t *)tickets->secret, strlen(tickets->secret), text,
                        &problem))
        terminal_exit(EXIT_USAGE, "%s: %s", tickets->path, problem.text);
}
