/* What every public header needs: the export mark, error codes and a problem report. */
#ifndef DINGER_BASE_H
#define DINGER_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* clang-format off */
#ifdef __cplusplus
#define DG_BEGIN_DECLARATIONS extern "C" {
#define DG_END_DECLARATIONS }
#else
#define DG_BEGIN_DECLARATIONS
#define DG_END_DECLARATIONS
#endif
/* clang-format on */

#if defined(_WIN32) && defined(DG_BUILDING_DLL)
#define DG_API __declspec(dllexport)
#elif defined(_WIN32)
#define DG_API
#else
#define DG_API __attribute__((visibility("default")))
#endif

DG_BEGIN_DECLARATIONS

/* Why something was refused or a connection ended. The numbers travel in the binary dialect and
 * as ENet's disconnect data, so new ones go last. */
#define DG_ERRORS(X)                                                                               \
    X(OK, ok, "Nothing went wrong.")                                                               \
    X(BAD_MESSAGE, bad_message, "The message is malformed, or a field is out of range.")           \
    X(BAD_VERSION, bad_version, "The server does not speak this protocol version.")                \
    X(BAD_TOKEN, bad_token, "No seat is held for this token.")                                     \
    X(NO_SUCH_ROOM, no_such_room, "No room has this code.")                                        \
    X(ROOM_UNAVAILABLE, room_unavailable, "The room's node is not answering; try again.")          \
    X(ROOM_FULL, room_full, "Every seat in the room is taken.")                                    \
    X(SERVER_FULL, server_full, "The server has no space for another member or room.")             \
    X(NOT_YOUR_TURN, not_your_turn, "That turn is not yours, or is over.")                         \
    X(TOO_EARLY, too_early, "The turn has not opened yet.")                                        \
    X(RATE_LIMITED, rate_limited, "Too many requests; slow down.")                                 \
    X(DRAINING, draining, "The server is draining and starts nothing new.")                        \
    X(TOO_LARGE, too_large, "The message does not fit one datagram.")                              \
    X(NOT_JOINED, not_joined, "Create or join a room first.")                                      \
    X(ALREADY_JOINED, already_joined, "This connection is already in a room.")                     \
    X(NOT_HOST, not_host, "Only the room's host may do that.")                                     \
    X(NOT_PLAYER, not_player, "Only a player may do that.")                                        \
    X(WRONG_PHASE, wrong_phase, "The match is not at a point where that can be done.")             \
    X(WRONG_GAME, wrong_game, "The room plays another game.")                                      \
    X(NO_SUCH_PARK, no_such_park, "The server has no park of that name for this game.")            \
    X(NO_SUCH_PLAYER, no_such_player, "No player in the room has that id.")                        \
    X(ROOM_LOCKED, room_locked, "The host has locked the room.")                                   \
    X(KICKED, kicked, "You were removed from the room.")                                           \
    X(REPLACED, replaced, "A newer connection took over this seat.")                               \
    X(ROOM_CLOSED, room_closed, "The room has closed.")                                            \
    X(TOO_SLOW, too_slow, "The connection fell too far behind.")                                   \
    X(SHUTTING_DOWN, shutting_down, "The server is stopping; resume when it is back.")             \
    X(STORAGE_FAILED, storage_failed, "The server cannot store results; play waits until it can.") \
    X(JSON_REFUSED, json_refused, "Beyond loopback, JSON needs wss:// or --allow-json.")           \
    X(BAD_TICKET, bad_ticket, "The join ticket is missing, invalid or not for this.")              \
    X(BANNED, banned, "This address or account is banned.")                                        \
    X(TIMED_OUT, timed_out, "Nothing was heard for too long.")                                     \
    X(RESET, reset, "The server does not know this connection; it may have restarted.")            \
    X(LEFT, left, "You left the room.")                                                            \
    X(BAD_KEY, bad_key, "The server's key is not pinned, or the traffic was altered.")             \
    X(UNREACHABLE, unreachable, "The server did not answer.")                                      \
    X(TERMS_FIXED, terms_fixed,                                                                    \
      "The room's organiser has fixed that, so the host cannot change it.")

#define DG_ERROR_ENUMERATOR(id, name, text) DG_##id,
enum dg_error { DG_ERRORS(DG_ERROR_ENUMERATOR) DG_ERROR_COUNT };
#undef DG_ERROR_ENUMERATOR

/* The code as JSON spells it, such as "room_full"; "unknown" for a number from a newer server. */
DG_API const char *dg_error_name(int32_t code);
/* One sentence for a person. */
DG_API const char *dg_error_text(int32_t code);

/* Why the simulation refused a value. The strings are constants. */
struct dg_objection {
    const char *field;  /* Its name in JSON, such as "exit_mph" or "wall". */
    const char *reason; /* Such as "is outside the zone's range". */
    int32_t index;      /* Which item of a list, or -1. */
    bool has_range;
    double min, max;
};

DG_END_DECLARATIONS
#endif
