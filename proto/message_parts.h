/* What the files that describe messages share: recurring fields, and the envelope. */
#ifndef DG_PROTO_MESSAGE_PARTS_H
#define DG_PROTO_MESSAGE_PARTS_H

#include "proto/games.h"
#include "proto/messages.h"

#define DG_COUNT(type, member, key) DG_INT(type, member, key, 0, INT32_MAX)
#define DG_LARGE(type, member, key) DG_INT(type, member, key, 0, DG_INT_MAX)
#define DG_GAME(type, member)                                                                      \
    DG_MEMBER(type, member, "game", DG_KIND_ENUM), .name_of = dg_game_name,                        \
        .doc = "Which game is played."
#define DG_DATA(type, member, key) DG_TEXT(type, member, key), .flags = DG_QUIET | DG_OPAQUE
#define DG_HOST(type)                                                                              \
    DG_COUNT(type, host, "host"), .doc = "The player who may start, kick and lock; 0 if none."
#define DG_LOCKED(type) DG_BOOL(type, locked, "locked"), .doc = "No new player may take a seat."
#define DG_COUNTDOWN(type)                                                                         \
    DG_COUNT(type, countdown.starts_in_ms, "starts_in_ms"), DG_IF(type, countdown.running),        \
        .doc = "From `at_ms` until the room starts by itself. Missing if no countdown runs."
#define DG_TAG(type, member) DG_TEXT(type, member, "tag"), .flags = DG_QUIET
#define DG_TEAM_SCORE(type) DG_COUNT(type, team_score, "team_score"), .doc = "The team's points."

#define DG_DAY_MS 86400000
#define DG_ROOM_RULE_RANGES(X)                                                                     \
    X(outs, 1, 100000, "The match ends at this many outs.")                                        \
    X(turns_max, 1, 1000000, "The match ends after this many turns.")                              \
    X(seats, 1, DG_SEATS_MAX, "Players in the room. Spectators take no seat.")                     \
    X(turn_ms, 1, DG_DAY_MS, "Time to swing once the turn is open.")                               \
    X(pause_ms, 0, DG_DAY_MS, "The next turn opens this long after a landing or a strike,")        \
    X(show_ms, 0, DG_DAY_MS, "or this long after the result, if that is sooner.")                  \
    X(seat_hold_ms, 0, DG_DAY_MS,                                                                  \
      "Holds an absent player's seat this long, if the server's own time is shorter.")

/* Each returns NULL if the table has no such row. */
const struct dg_message_kind *dg_kind_of_type(const struct dg_message_kind *kinds, int32_t type);
const struct dg_message_kind *dg_kind_named(const struct dg_message_kind *kinds, const char *name);

/* Writes the type, as a byte or as `name`, and then the fields. */
void dg_envelope_write(const struct dg_message_kind *kind, const char *name, const void *message,
                       enum dg_dialect dialect, struct dg_buffer *out);
/* Parses a JSON message and finds its type's name. The caller frees what is returned. */
struct cJSON *dg_envelope_parse(const uint8_t *bytes, size_t length, const char **name,
                                struct dg_problem *problem);

#endif
