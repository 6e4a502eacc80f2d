/* Whether a room is worth a stranger's while, and how many it could take. */
#ifndef DG_SERVER_VACANCY_H
#define DG_SERVER_VACANCY_H

#include "server/room/seats.h"

struct vacancy vacancy_of(const struct room_state *state, const struct seat *seats,
                          const struct quota *quota, const struct catalog *catalog);
/* When that next changes with time alone. */
int64_t vacancy_changes_ms(const struct room_state *state, const struct seat *seats,
                           const struct quota *quota);

#endif
