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
    options_parse(&(struct command_spec){"keygen [FILE] [--show]", about, options}, argc, argv);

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

static void set_claim(char claim[DG_TICKET_CLAIM_BYTES], const char *option, const char *text) {
    if (text && snprintf(claim, DG_TICKET_CLAIM_BYTES, "%s", text) >= DG_TICKET_CLAIM_BYTES)
        terminal_exit(EXIT_USAGE, "%s: longer than %d bytes", option, DG_TICKET_CLAIM_BYTES - 1);
}

int ticket_command(int argc, char **argv) {
    static const char *const roles[] = {"any", "player", "spectator", NULL};
    const char *secret_path = NULL, *player = NULL, *name = NULL, *room = NULL, *data = NULL;
    double curve = 0;
    int32_t role = DG_TICKET_ANY_ROLE, seconds = 3600;
    const struct option_spec options[] = {
        {"--secret", "FILE", "holds the server's ticket secret", .text = &secret_path,
         .required = true},
        {"--player", "ID", "the studio's id for the player", .text = &player, .required = true},
        {"--name", "NAME", "that others see (default: the id)", .text = &name},
        {"--room", "CODE", "the only room that it opens", .text = &room},
        {"--role", "ROLE", "the only role that it allows", .choice = &role, .choices = roles},
        {"--data", "TEXT", "the player's data, which the client cannot change", .text = &data},
        {"--batter-curve", "1..2", "in place of the client's", .number = &curve, .min = 1,
         .max = 2},
        {"--seconds", "N", "until it expires", .integer = &seconds, .min = 1, .max = INT32_MAX},
        {0}};
    const char *about = "Mints a join ticket (an HS256 JWT), as a studio's backend would.";
    options_parse(
        &(struct command_spec){"ticket --secret FILE --player ID [options]", about, options}, argc,
        argv);

    struct dg_ticket ticket = {.role = role, .expires_s = time(NULL) + seconds};
    set_claim(ticket.subject, "--player", player);
    set_claim(ticket.name, "--name", name ? name : player);
    set_claim(ticket.room, "--room", room);
    _Static_assert((int)DG_DATA_BYTES == (int)DG_TICKET_CLAIM_BYTES, "data is as long as a claim");
    ticket.player = (struct dg_player_claims){data != NULL, curve != 0, .batter_curve = curve};
    set_claim(ticket.player.data, "--data", data);
    char secret[PATHS_SECRET_BYTES], text[DG_TICKET_TEXT_BYTES];
    struct dg_problem problem;
    bool minted = paths_read_secret(secret_path, secret, &problem) &&
                  dg_ticket_mint(&ticket, (const uint8_t *)secret, strlen(secret), text, &problem);
    sodium_memzero(secret, sizeof secret);
    if (!minted) return terminal_fail(EXIT_USAGE, "%s", problem.text);
    puts(text);
    return EXIT_SUCCESS;
}
