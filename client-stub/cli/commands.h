/* The commands of `dinger`. Each is `int NAME_command(int argc, char **argv)`, where `argv[0]` is
 * its name, and returns the exit status. */
#ifndef DG_CLI_COMMANDS_H
#define DG_CLI_COMMANDS_H

/* In the order that --help shows. */
/* clang-format off */
#define COMMANDS(X) \
    /* Playing */ \
    X(play, "bat or throw from the keyboard") \
    X(watch, "show a room's hits and score, live") \
    X(rooms, "list the public rooms") \
    X(bots, "seat bots in a room") \
    /* Offline */ \
    X(sim, "fly a swing or throw with no server, and draw parks") \
    /* History */ \
    X(matches, "list stored matches") \
    X(leaders, "show the leaderboards") \
    X(replay, "play a stored match, or export it") \
    X(verify, "simulate every stored turn again, and name any that differs") \
    X(backup, "copy the database of a running server") \
    /* Operating */ \
    X(admin, "manage a running server") \
    X(top, "show a running server's figures") \
    X(load, "test a server with many bots") \
    /* Keys */ \
    X(keygen, "make a server key") \
    X(ticket, "mint a join ticket") \
    X(version, "print the version")
/* clang-format on */

#define DECLARE_COMMAND(name, summary) int name##_command(int argc, char **argv);
COMMANDS(DECLARE_COMMAND)
#undef DECLARE_COMMAND

#endif
