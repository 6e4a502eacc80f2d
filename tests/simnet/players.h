/* People with names and accounts on the real server, for tests of a room's rules. Each test runs
 * once in each dialect. */
#ifndef DG_TESTS_SIMNET_PLAYERS_H
#define DG_TESTS_SIMNET_PLAYERS_H

#include "tests/simnet/checks.h"

enum { TICKET_LIFE_S = 3600, ABSENT_MS = 6000 };

extern struct world *world;

#define IN_BOTH_DIALECTS(test)                                                                     \
    {#test " in binary", test, set_up_binary, tear_down}, {                                        \
        #test " in JSON", test, set_up_json, tear_down                                             \
    }
int set_up_binary(void **state);
int set_up_json(void **state);
int tear_down(void **state);

void start_server(bool with_tickets);
const char *ticket_for(const char *account, int64_t life_s);
/* Their account is their name, if the server has tickets. */
struct actor *person(const char *name);
/* Waits until the request is answered, either way. */
struct actor *await_entry(struct actor *actor, int32_t sent);
struct actor *join(const char *name, const char *code);
struct actor *quick_join(const char *name, struct dg_room_query query);
/* With no wait between turns. */
struct dg_room_options brisk_room(void);
struct actor *create(const char *name, struct dg_room_options room);
/* What POST /admin/rooms does. */
struct room_info backend_room(const char *json);

void leave(struct actor *actor);
/* The game ends with a disconnect, and does not give up its seat. Returns its token. */
struct dg_seat quit(struct actor *actor);
struct actor *resume(const char *name, struct dg_seat seat);
/* Waits for the request's outcome, and returns the code that refused it, or DG_OK. */
int32_t outcome_of(struct actor *actor, int32_t sent);
void start(struct actor *actor);
const struct dg_result *swing(struct actor *actor, enum dg_zone zone);

int32_t id_of(const struct actor *actor);
/* As `viewer` sees it. It must be there. */
const struct dg_player *seat_of(const struct actor *viewer, int32_t player);
bool share_a_room(const struct actor *first, const struct actor *second);

#define assert_error(code, expected)                                                               \
    assert_string_equal(dg_error_name(code), dg_error_name(expected))

#endif
