/* `dinger keygen` and `dinger ticket`: the secrets by which servers and players are known. */
#include "client-stub/cli/commands.h"
#include "client-stub/cli/options.h"
#include "client-stub/cli/terminal.h"
#include "proto/ticket.h"
#include "server/base/key_file.h"
#include "server/base/paths.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

int keygen_command(int argc, char **argv) {
    const char *path = PATHS_KEY;
    bool show = false;
    const struct option_spec options[] = {
        {"FILE", NULL, "for the secret key", .text = &path},
        {"--show", NULL, "print the public key of an existing file", .flag = &show},
        {0}};
    const char *about = "Makes a key for `dingerd --key FILE`, and prints the public half, which\n"
                        "clients pin. It never replaces a file.";
    options_parse("keygen [FILE] [--show]", about, options, argc, argv);

    struct dg_key_pair pair;
    struct dg_problem problem;
    if (!show) dg_key_generate(&pair);
    if (!(show ? key_file_read(path, &pair, &problem) : key_file_write(path, &pair, &problem)))
        return terminal_fail(EXIT_USAGE, "%s", problem.text);
    char text[DG_KEY_TEXT_BYTES];
    dg_key_format(pair.public_key, text);
    sodium_memzero(&pair, sizeof pair);
    if (!show) terminal_fail(0, "the secret key is in %s; clients pin this public key:", path);
    puts(text);
    return EXIT_SUCCESS;
}

int ticket_command(int argc, char **argv) {
    static const char *const roles[] = {"any", "player", "spectator", NULL};
    const char *secret_path = NULL;
    struct dg_ticket ticket = {0};
    bool has_name = false;
    int32_t role = DG_TICKET_ANY_ROLE, seconds = 3600;
    const struct option_spec options[] = {
        {"--secret", "FILE", "holds the server's ticket secret", .text = &secret_path,
         .required = true},
        {"--player", "ID", "the studio's id for the player", OPTION_COPY(ticket.subject),
         .required = true},
        {"--name", "NAME", "that others see (default: the id)", OPTION_COPY(ticket.name),
         .given = &has_name},
        {"--room", "CODE", "the only room that it opens", OPTION_COPY(ticket.room)},
        {"--role", "ROLE", "the only role that it allows", .choice = &role, .choices = roles},
        {"--data", "TEXT", "the player's data, which the client cannot change",
         OPTION_COPY(ticket.player.data), .given = &ticket.player.has_data},
        {"--batter-curve", "1..2", "in place of the client's",
         .number = &ticket.player.batter_curve, .given = &ticket.player.has_batter_curve, .min = 1,
         .max = 2},
        {"--seconds", "N", "until it expires", .integer = &seconds, .min = 1, .max = INT32_MAX},
        {0}};
    const char *about = "Mints a join ticket (an HS256 JWT), as a studio's backend would.";
    options_parse("ticket --secret FILE --player ID [options]", about, options, argc, argv);

    ticket.role = role;
    ticket.expires_s = time(NULL) + seconds;
    if (!has_name) memcpy(ticket.name, ticket.subject, sizeof ticket.name);
    char secret[PATHS_SECRET_BYTES], text[DG_TICKET_TEXT_BYTES];
    struct dg_problem problem;
    bool minted = paths_read_secret(secret_path, secret, &problem) &&
                  dg_ticket_mint(&ticket, (const uint8_t *)secret, strlen(secret), text, &problem);
    sodium_memzero(secret, sizeof secret);
    if (!minted) return terminal_fail(EXIT_USAGE, "%s", problem.text);
    puts(text);
    return EXIT_SUCCESS;
}
