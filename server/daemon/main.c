/* dingerd: reads its settings, then checks them or serves. */
#include "proto/games.h"
#include "server/base/log.h"
#include "server/config/settings.h"
#include "server/daemon/daemon.h"

#include <sodium.h>
#include <stdlib.h>
#include <unistd.h>

enum { EXIT_USAGE = 2 };

static int fail(int status, const char *message) {
    fprintf(stderr, "dingerd: %s\n", message);
    return status;
}

static void print_check(const struct catalog *catalog) {
    puts("The settings are valid.");
    for (int32_t game = 0; game < DG_GAME_COUNT; game++) {
        printf("%s:", dg_game_name(game));
        const struct dg_setup *setup;
        for (int32_t i = 0; (setup = catalog_at(catalog, game, i)); i++)
            printf("%s %s", i ? "," : "", setup->place.name);
        putchar('\n');
    }
}

int main(int argc, char **argv) {
    static struct config config;
    enum config_action action;
    struct dg_problem problem;
    if (sodium_init() < 0) return fail(EXIT_FAILURE, "libsodium did not start");
    if (!config_read(&config, &action, argc, argv, environ, &problem))
        return fail(EXIT_USAGE, problem.text);

    if (action == CONFIG_HELP) settings_print_help(&config, stdout);
    if (action == CONFIG_TABLE) settings_print_table(&config, stdout);
    if (action == CONFIG_VERSION) puts("dingerd " DG_VERSION);
    if (action != CONFIG_SERVE && action != CONFIG_CHECK) return EXIT_SUCCESS;

    struct catalog *catalog = config_read_catalog(&config, &problem);
    if (!catalog) return fail(EXIT_USAGE, problem.text);
    if (action == CONFIG_CHECK) {
        print_check(catalog);
        catalog_destroy(catalog);
        return EXIT_SUCCESS;
    }
    log_open(config.log_level, config.log_format);
    return daemon_run(&config, catalog, argc, argv, &problem) ? EXIT_SUCCESS
                                                              : fail(EXIT_FAILURE, problem.text);
}
