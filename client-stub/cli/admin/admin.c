/* `dinger admin`: one request to a running server. */
#include "client-stub/cli/admin/board_report.h"
#include "client-stub/cli/admin/remote.h"
#include "client-stub/cli/admin/report.h"
#include "client-stub/cli/commands.h"
#include "client-stub/cli/terminal.h"
#include "proto/hint.h"
#include "proto/schema.h"
#include "server/base/memory.h"

#include <string.h>

struct action {
    const char *name, *words;
    int32_t words_min, words_max;
    const char *help;
    /* A %s in the path stands for the first word. A POST's body has each word under its key. */
    const char *method, *path, *keys[2];
    void (*print)(const cJSON *answer); /* Set this or the next. */
    const char *done;
    /* Optional: sends the request in place of `ask`. */
    cJSON *(*ask)(struct remote *remote, const struct action *action, const char *const *words);
    const char *list; /* For ask_list: the key of the list in each page. */
};

/* The options of `create`. The server checks them. */
static struct terms {
    struct option_texts accounts;
    const char *host, *seed, *tag, *board;
    int32_t matches_max, seat_hold_ms;
    bool is_public, ranked;
} terms;

static cJSON *describe_terms(void) {
    cJSON *body = must_have(cJSON_CreateObject());
    if (terms.accounts.count)
        cJSON_AddItemToObject(body, "accounts",
                              cJSON_CreateStringArray(terms.accounts.items, terms.accounts.count));
    if (terms.host) cJSON_AddStringToObject(body, "host", terms.host);
    if (terms.seed) cJSON_AddStringToObject(body, "seed", terms.seed);
    if (terms.tag) cJSON_AddStringToObject(body, "tag", terms.tag);
    if (terms.board) cJSON_AddStringToObject(body, "board", terms.board);
    if (terms.matches_max) cJSON_AddNumberToObject(body, "matches_max", terms.matches_max);
    if (terms.seat_hold_ms)
        cJSON_AddNumberToObject(cJSON_AddObjectToObject(body, "rules"), "seat_hold_ms",
                                terms.seat_hold_ms);
    if (terms.is_public) cJSON_AddTrueToObject(body, "public");
    if (terms.ranked) cJSON_AddTrueToObject(body, "ranked");
    return body;
}

static int32_t ban_seconds;

/* In each of these, `words` follow the action's name, and are NULL past the last. */
static cJSON *ask(struct remote *remote, const struct action *action, const char *const *words) {
    cJSON *body = strcmp(action->method, "POST") == 0 ? describe_terms() : NULL;
    if (ban_seconds) cJSON_AddNumberToObject(body, "seconds", ban_seconds);
    for (size_t i = 0; i < DG_COUNT_OF(action->keys); i++)
        if (action->keys[i] && words[i]) cJSON_AddStringToObject(body, action->keys[i], words[i]);
    /* Only a cursor is optional in a path, and 0 is the beginning. */
    return remote_ask(remote, action->method, action->path, words[0] ? words[0] : "0", body);
}

/* Fetches every page, and returns the last with the items of all the pages in it. */
static cJSON *ask_list(struct remote *remote, const struct action *action,
                       const char *const *words) {
    (void)words;
    cJSON *items = must_have(cJSON_CreateArray()), *page = NULL;
    do {
        /* A cursor is a number or text. */
        char number[32];
        snprintf(number, sizeof number, "%.0f", remote_number(page, "cursor"));
        const char *text = remote_text(page, "cursor");
        cJSON *next = remote_ask(remote, "GET", action->path, text[0] ? text : number, NULL), *item;
        cJSON_Delete(page);
        page = next;
        cJSON *listed = cJSON_GetObjectItem(page, action->list);
        while ((item = cJSON_DetachItemFromArray(listed, 0))) cJSON_AddItemToArray(items, item);
    } while (cJSON_IsTrue(cJSON_GetObjectItem(page, "more")));
    cJSON_DeleteItemFromObject(page, action->list);
    cJSON_AddItemToObject(page, action->list, items);
    return page;
}

static cJSON *ask_kick(struct remote *remote, const struct action *action,
                       const char *const *words) {
    char *end;
    long player = strtol(words[1], &end, 10);
    if (end == words[1] || *end)
        terminal_exit(EXIT_USAGE, "PLAYER is a number, as `dinger admin inspect` shows it");
    cJSON *body = must_have(cJSON_CreateObject());
    cJSON_AddNumberToObject(body, "player", (double)player);
    return remote_ask(remote, action->method, action->path, words[0], body);
}

/* The options of the actions that list ranks or matches. The server checks them. */
enum { PERIOD, DATE, AROUND, LIMIT, AFTER, PAGE_OPTION_COUNT };
static const char *const page_option_names[] = {"period", "date", "around", "limit", "after"};
static const char *page_options[PAGE_OPTION_COUNT];

static cJSON *ask_page(struct remote *remote, const struct action *action,
                       const char *const *words) {
    for (int i = 0; i < PAGE_OPTION_COUNT; i++)
        remote_add_parameter(remote, page_option_names[i], page_options[i]);
    remote_add_parameter(remote, "board", terms.board);
    for (size_t i = 0; i < DG_COUNT_OF(action->keys) && action->keys[i]; i++)
        remote_add_parameter(remote, action->keys[i], words[i]);
    return remote_ask(remote, action->method, action->path, words[0], NULL);
}

static void refuse_stray_terms(const struct action *action) {
    for (int i = 0; i < PAGE_OPTION_COUNT; i++) {
        if (page_options[i] && action->ask != ask_page)
            terminal_exit(EXIT_USAGE, "--%s does not go with %s", page_option_names[i],
                          action->name);
    }
    cJSON *given = describe_terms();
    if (action->ask == ask_page) cJSON_DeleteItemFromObject(given, "board");
    bool is_stray = given->child && strcmp(action->name, "create") != 0;
    cJSON_Delete(given);
    if (is_stray)
        terminal_exit(EXIT_USAGE, "a room's terms go with create, and not with %s", action->name);
}

static void print_json(const cJSON *answer) {
    char *json = must_have(cJSON_PrintUnformatted(answer));
    puts(json);
    free(json);
}

static void print_status(const cJSON *answer) {
    report_status(answer, NULL, 0);
}

static void print_erasure(const cJSON *answer) {
    puts(cJSON_IsTrue(cJSON_GetObjectItem(answer, "done"))
             ? "Erased."
             : "The erasure is stored, and goes on. It is done when erasures_pending is 0.");
}

static const struct action actions[] = {
    {"status", "", 0, 0, "show the server's figures", "GET", "/admin/status",
     .print = print_status},
    {"nodes", "", 0, 0, "list a cluster's nodes", "GET", "/admin/nodes", .print = report_nodes},
    {"list", "", 0, 0, "list every room", "GET", "/admin/rooms?limit=200&after=%s",
     .print = report_rooms, .ask = ask_list, .list = "rooms"},
    {"inspect", "ROOM", 1, 1, "show a room, its codes and its players", "GET", "/admin/rooms/%s",
     .print = report_room},
    {"create", "[GAME [PARK]]", 0, 2, "make a room, by default private", "POST", "/admin/rooms",
     .keys = {"game", "park"}, .print = report_room},
    {"start", "ROOM", 1, 1, "start a room's match", "POST", "/admin/rooms/%s/start",
     .done = "Started."},
    {"kick", "ROOM PLAYER", 2, 2, "remove a player", "POST", "/admin/rooms/%s/kick",
     .done = "Kicked.", .ask = ask_kick},
    {"close", "ROOM", 1, 1, "end a room's match and close it", "POST", "/admin/rooms/%s/close",
     .done = "Closed."},
    {"announce", "TEXT [ROOM]", 1, 2, "send a notice to one room, or all", "POST",
     "/admin/announce", .keys = {"text", "room"}, .done = "Announced."},
    {"ban", "ADDRESS [REASON]", 1, 2, "ban an address or a CIDR range", "POST", "/admin/bans",
     .keys = {"address", "reason"}, .done = "Banned."},
    {"unban", "ADDRESS", 1, 1, "lift a ban", "DELETE", "/admin/bans?address=%s",
     .done = "The ban is lifted."},
    {"ban-account", "ACCOUNT [REASON]", 1, 2, "ban an account, for good or for --seconds", "POST",
     "/admin/bans", .keys = {"account", "reason"}, .done = "Banned."},
    {"unban-account", "ACCOUNT", 1, 1, "lift an account's ban", "DELETE", "/admin/bans?account=%s",
     .done = "The ban is lifted."},
    {"bans", "", 0, 0, "list the bans", "GET", "/admin/bans?after=%s", .print = report_bans,
     .ask = ask_list, .list = "bans"},
    {"erase", "ACCOUNT", 1, 1, "erase an account's id, name and data", "DELETE",
     "/admin/accounts/%s", .print = print_erasure},
    {"matches", "[CURSOR]", 0, 1, "print finished matches as JSON", "GET",
     "/admin/matches?after=%s", .print = print_json},
    {"leaders", "[GAME [PARK]]", 0, 2, "show a leaderboard, with accounts", "GET",
     "/api/leaderboard", .keys = {"game", "park"}, .print = report_boards, .ask = ask_page},
    {"account", "ACCOUNT", 1, 1, "show an account's totals, bests and matches", "GET",
     "/admin/accounts/%s", .print = report_account, .ask = ask_page},
    {"perfects", "", 0, 0, "list accounts by their share of perfect swings", "GET",
     "/admin/perfects", .print = report_perfects, .ask = ask_page},
    {"unrank", "MATCH", 1, 1, "take a match off the boards and public lists", "POST",
     "/admin/matches/%s/unrank", .done = "Unranked."},
    {"drain", "", 0, 0, "start nothing new, and exit when the matches end", "POST", "/admin/drain",
     .done = "Draining."},
    {"reload", "", 0, 0, "read the parks and rules again", "POST", "/admin/reload",
     .done = "Reloaded."},
    {0},
};

static void describe_actions(char *text, size_t capacity) {
    size_t used =
        (size_t)snprintf(text, capacity,
                         "Manages a running server. ROOM is an id or either code. In a cluster, "
                         "status\nand drain concern one node, and the rest all.\n");
    for (const struct action *action = actions; action->name; action++)
        used += (size_t)snprintf(text + used, capacity - used, "\n  %-13s %-16s %s", action->name,
                                 action->words, action->help);
}

static const struct action *find_action(const struct option_texts *words) {
    const char *name = words->items[0];
    struct dg_hint hint = {name, .full_list = "--help"};
    for (const struct action *action = actions; action->name; action++) {
        dg_hint_consider(&hint, action->name);
        if (strcmp(name, action->name) != 0) continue;
        if (words->count - 1 < action->words_min || words->count - 1 > action->words_max)
            terminal_exit(EXIT_USAGE, "usage: dinger admin %s %s", name, action->words);
        return action;
    }
    terminal_exit(EXIT_USAGE, "unknown action %s; %s", name, dg_hint_text(&hint));
}

int admin_command(int argc, char **argv) {
    struct option_texts words = {0};
    struct remote remote = {0};
    bool as_json = false;
    const struct option_spec options[] = {
        {"ACTION", .help = "one of the above, with its arguments", .texts = &words,
         .required = true},
        REMOTE_OPTIONS(remote),
        {"--account", "ACCOUNT", "create: keep a seat for it; may be repeated",
         .texts = &terms.accounts},
        {"--host", "ACCOUNT", "create: the host", .text = &terms.host},
        {"--matches-max", "N", "create: close after this many", .integer = &terms.matches_max,
         .min = 1, .max = INT32_MAX},
        {"--seed", "HEX", "create: 16 digits; equal seeds give equal luck", .text = &terms.seed},
        {"--tag", "TAG", "create: the pool of public rooms", .text = &terms.tag},
        {"--seat-hold-ms", "N", "create: hold an absent player's seat this long",
         .integer = &terms.seat_hold_ms, .min = 1, .max = INT32_MAX},
        {"--public", NULL, "create: list the room", .flag = &terms.is_public},
        {"--ranked", NULL, "create: rank a private room's matches", .flag = &terms.ranked},
        {"--board", "NAME", "create, leaders: a named board", .text = &terms.board},
        {"--period", "PERIOD", "leaders: day, week, month or all", .text = &page_options[PERIOD]},
        {"--date", "DAY", "leaders: any day of it, as 2027-01-31", .text = &page_options[DATE]},
        {"--around", "ACCOUNT", "leaders: the rows about it", .text = &page_options[AROUND]},
        {"--limit", "N", "leaders, account, perfects: how many", .text = &page_options[LIMIT]},
        {"--after", "CURSOR", "and where the page before ended", .text = &page_options[AFTER]},
        {"--seconds", "N", "ban-account: the ban runs out after this long", .integer = &ban_seconds,
         .min = 1, .max = INT32_MAX},
        {"--json", .help = "print the server's answer as JSON", .flag = &as_json},
        {0},
    };
    char about[4096];
    describe_actions(about, sizeof about);
    options_parse("admin ACTION [options]", about, options, argc, argv);
    const struct action *action = find_action(&words);
    refuse_stray_terms(action);
    if (ban_seconds && strcmp(action->name, "ban-account") != 0)
        terminal_exit(EXIT_USAGE, "--seconds goes with ban-account, and not with %s", action->name);

    remote_open(&remote);
    cJSON *answer = (action->ask ? action->ask : ask)(&remote, action, words.items + 1);
    if (as_json)
        print_json(answer);
    else if (action->print)
        action->print(answer);
    else
        puts(action->done);
    bool is_whole = !report_silent_nodes(answer, stderr);
    cJSON_Delete(answer);
    remote_close(&remote);
    return is_whole ? EXIT_SUCCESS : EXIT_FAILURE;
}
