/* `dinger admin`: one request to a running server. */
#include "client-stub/cli/admin/remote.h"
#include "client-stub/cli/admin/report.h"
#include "client-stub/cli/commands.h"
#include "client-stub/cli/terminal.h"
#include "proto/hint.h"
#include "server/base/memory.h"

#include <string.h>

struct order {
    struct remote remote;
    const char *const *words; /* After the action's name; NULL past the last. */
};

/* A JSON object with one member, or with none if `text` is NULL. */
static cJSON *object_with(const char *key, const char *text) {
    cJSON *object = must_have(cJSON_CreateObject());
    if (text) cJSON_AddStringToObject(object, key, text);
    return object;
}

static cJSON *post(struct order *order, const char *path, cJSON *body) {
    return remote_ask(&order->remote, "POST", path, "", "", body);
}

static cJSON *ask_status(struct order *order) {
    return remote_get(&order->remote, "/admin/status");
}

static cJSON *ask_nodes(struct order *order) {
    return remote_get(&order->remote, "/admin/nodes");
}

/* A cursor is a number from a server on its own, and text from a cluster. */
static cJSON *ask_page_after(struct order *order, const cJSON *page) {
    char number[32];
    snprintf(number, sizeof number, "%.0f", remote_number(page, "cursor"));
    const char *text = remote_text(page, "cursor");
    return remote_ask(&order->remote, "GET",
                      "/admin/rooms?limit=200&after=", text[0] ? text : number, "", NULL);
}

/* Fetches every page, and returns the last with the rooms of all the pages in it. */
static cJSON *ask_list(struct order *order) {
    cJSON *rooms = must_have(cJSON_CreateArray()), *page = NULL;
    do {
        cJSON *next = ask_page_after(order, page), *room;
        cJSON_Delete(page);
        page = next;
        cJSON *listed = cJSON_GetObjectItem(page, "rooms");
        while ((room = cJSON_DetachItemFromArray(listed, 0))) cJSON_AddItemToArray(rooms, room);
    } while (cJSON_IsTrue(cJSON_GetObjectItem(page, "more")));
    cJSON_DeleteItemFromObject(page, "rooms");
    cJSON_AddItemToObject(page, "rooms", rooms);
    return page;
}

static cJSON *ask_inspect(struct order *order) {
    return remote_ask(&order->remote, "GET", "/admin/rooms/", order->words[0], "", NULL);
}

static cJSON *ask_create(struct order *order) {
    cJSON *plan = object_with("game", order->words[0]);
    if (order->words[1]) cJSON_AddStringToObject(plan, "park", order->words[1]);
    return post(order, "/admin/rooms", plan);
}

static cJSON *ask_kick(struct order *order) {
    char *end;
    long player = strtol(order->words[1], &end, 10);
    if (end == order->words[1] || *end)
        terminal_exit(EXIT_USAGE, "PLAYER is a number, as `dinger admin inspect` shows it");
    cJSON *body = object_with(NULL, NULL);
    cJSON_AddNumberToObject(body, "player", (double)player);
    return remote_ask(&order->remote, "POST", "/admin/rooms/", order->words[0], "/kick", body);
}

static cJSON *ask_close(struct order *order) {
    return remote_ask(&order->remote, "POST", "/admin/rooms/", order->words[0], "/close",
                      object_with(NULL, NULL));
}

static cJSON *ask_announce(struct order *order) {
    cJSON *body = object_with("text", order->words[0]);
    if (order->words[1]) cJSON_AddStringToObject(body, "room", order->words[1]);
    return post(order, "/admin/announce", body);
}

static cJSON *ask_ban(struct order *order) {
    cJSON *body = object_with("address", order->words[0]);
    if (order->words[1]) cJSON_AddStringToObject(body, "reason", order->words[1]);
    return post(order, "/admin/bans", body);
}

static cJSON *ask_unban(struct order *order) {
    return remote_ask(&order->remote, "DELETE", "/admin/bans?address=", order->words[0], "", NULL);
}

static cJSON *ask_bans(struct order *order) {
    return remote_get(&order->remote, "/admin/bans");
}

static cJSON *ask_matches(struct order *order) {
    return remote_ask(&order->remote, "GET",
                      "/admin/matches?after=", order->words[0] ? order->words[0] : "0", "", NULL);
}

static cJSON *ask_drain(struct order *order) {
    return post(order, "/admin/drain", object_with(NULL, NULL));
}

static cJSON *ask_reload(struct order *order) {
    return post(order, "/admin/reload", object_with(NULL, NULL));
}

static void print_json(const cJSON *answer) {
    char *json = must_have(cJSON_PrintUnformatted(answer));
    puts(json);
    free(json);
}

static void print_status(const cJSON *answer) {
    report_status(answer, NULL, 0);
}

static const struct action {
    const char *name, *words;
    int32_t words_min, words_max;
    const char *help;
    cJSON *(*ask)(struct order *order);
    void (*print)(const cJSON *answer); /* Set this or the next. */
    const char *done;
} actions[] = {
    {"status", "", 0, 0, "show the server's figures", ask_status, print_status},
    {"nodes", "", 0, 0, "list a cluster's nodes", ask_nodes, report_nodes},
    {"list", "", 0, 0, "list every room", ask_list, report_rooms},
    {"inspect", "ROOM", 1, 1, "show a room, its codes and its players", ask_inspect, report_room},
    {"create", "[GAME [PARK]]", 0, 2, "make a private room", ask_create, report_room},
    {"kick", "ROOM PLAYER", 2, 2, "remove a player", ask_kick, .done = "Kicked."},
    {"close", "ROOM", 1, 1, "end a room's match and close it", ask_close, .done = "Closed."},
    {"announce", "TEXT [ROOM]", 1, 2, "send a notice to one room, or all", ask_announce,
     .done = "Announced."},
    {"ban", "ADDRESS [REASON]", 1, 2, "ban an address or a CIDR range", ask_ban, .done = "Banned."},
    {"unban", "ADDRESS", 1, 1, "lift a ban", ask_unban, .done = "The ban is lifted."},
    {"bans", "", 0, 0, "list the bans", ask_bans, report_bans},
    {"matches", "[CURSOR]", 0, 1, "print finished matches as JSON", ask_matches, print_json},
    {"drain", "", 0, 0, "start nothing new, and exit when the matches end", ask_drain,
     .done = "Draining."},
    {"reload", "", 0, 0, "read the parks and rules again", ask_reload, .done = "Reloaded."},
    {0},
};

static void describe_actions(char *text, size_t capacity) {
    size_t used =
        (size_t)snprintf(text, capacity,
                         "Manages a running server. ROOM is an id or either code. In a cluster, "
                         "status\nand drain concern one node, and the rest all.\n");
    for (const struct action *action = actions; action->name; action++)
        used += (size_t)snprintf(text + used, capacity - used, "\n  %-8s %-16s %s", action->name,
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
    struct order order = {.words = words.items + 1};
    bool as_json = false;
    const struct option_spec options[] = {
        {"ACTION", .help = "one of the above, with its arguments", .texts = &words,
         .required = true},
        REMOTE_OPTIONS(order.remote),
        {"--json", .help = "print the server's answer as JSON", .flag = &as_json},
        {0},
    };
    char about[2048];
    describe_actions(about, sizeof about);
    options_parse(&(struct command_spec){"admin ACTION [options]", about, options}, argc, argv);
    const struct action *action = find_action(&words);

    remote_open(&order.remote);
    cJSON *answer = action->ask(&order);
    if (as_json)
        print_json(answer);
    else if (action->print)
        action->print(answer);
    else
        puts(action->done);
    bool is_whole = !report_silent_nodes(answer, stderr);
    cJSON_Delete(answer);
    remote_close(&order.remote);
    return is_whole ? EXIT_SUCCESS : EXIT_FAILURE;
}
