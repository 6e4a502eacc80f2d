/* Turns the load tool's command line, and the files that it names, into a plan. */
#include "client-stub/cli/load/load.h"

#include "client-stub/cli/lines.h"
#include "client-stub/cli/terminal.h"
#include "client-stub/lib/platform.h"
#include "proto/games.h"
#include "proto/json.h"
#include "proto/messages.h"
#include "server/base/memory.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

enum {
    MEMBERS_MAX = 10000000,
    INPUTS_MAX = 1000000,
    DEFAULT_SEATS = 4,
    PATIENT_TURN_MS = 600000, /* The first turn lasts until everyone has joined. */
    DAY_MS = 86400000,
};

struct arguments {
    struct room_options room;
    const char *rules, *swings, *spectator_server;
    int32_t dialect;
    double loss;
};

static void parse(struct load_plan *plan, struct arguments *given, int argc, char **argv) {
    static const char *const dialects[] = {"binary", "json", NULL};
    const struct option_spec options[] = {
        CONNECTION_OPTIONS(plan->connection),
        {"--rooms", "N", "rooms", .integer = &plan->rooms, .min = 1, .max = MEMBERS_MAX},
        {"--players", "N", "in each room", .integer = &plan->each[LOAD_PLAYER], .min = 1,
         .max = DG_SEATS_MAX},
        {"--spectators", "N", "in each room", .integer = &plan->each[LOAD_SPECTATOR],
         .max = MEMBERS_MAX},
        {"--viewers", "N", "web viewers in each room", .integer = &plan->each[LOAD_VIEWER],
         .max = MEMBERS_MAX},
        {"--swing-every-ms", "N", "in each room; 0 for no swings", .integer = &plan->swing_every_ms,
         .max = DAY_MS},
        {"--relays", "N", "a second in each room, from its players in turn",
         .number = &plan->relays_per_second, .max = 1000},
        {"--seconds", "N", "of play, from when all have joined", .number = &plan->seconds,
         .min = 0.1, .max = 1e6},
        {"--ramp-seconds", "N", "spread the joins over this long", .number = &plan->ramp_seconds,
         .max = 1e5},
        {"--churn", "N", "members a second who leave and join anew",
         .number = &plan->churn_per_second, .max = 1e6},
        {"--storm-every-seconds", "N", "members lose their links together",
         .number = &plan->storm_every_seconds, .max = 1e6},
        {"--storm-share", "0..1", "of members in each storm", .number = &plan->storm_share,
         .max = 1},
        {"--loss", "0..0.9", "share of datagrams lost, each way", .number = &given->loss,
         .max = 0.9},
        {"--slow-spectators", "N", "of each room's spectators read slowly",
         .integer = &plan->slow_spectators, .max = MEMBERS_MAX},
        {"--slow-ms", "N", "between a slow spectator's reads", .integer = &plan->slow_ms, .min = 1,
         .max = DAY_MS},
        {"--dialect", "NAME", "of the wire", .choice = &given->dialect, .choices = dialects},
        ROOM_OPTIONS(given->room),
        {"--rules", "FILE", "room rules, as a JSON object", .text = &given->rules},
        {"--swings", "FILE", "swings or throws to play, as JSON Lines", .text = &given->swings},
        BOT_TICKETS_OPTION(plan->tickets),
        {"--spectator-server", "HOST:PORT", "another node, for the spectators",
         .text = &given->spectator_server},
        {"--web", "HOST:PORT", "for the viewers (default: as --server)", .text = &plan->web},
        {"--source", "IP", "a local address to send from; may be repeated",
         .texts = &plan->sources},
        {"--own-sockets", NULL, "a socket for each bot, even on loopback",
         .flag = &plan->own_sockets},
        {"--processes", "N", "at least this many", .integer = &plan->processes, .min = 1,
         .max = LOAD_PROCESSES_MAX},
        {"--verify-every", "N", "one bot in N flies each ball again",
         .integer = &plan->verify_every, .min = 1, .max = MEMBERS_MAX},
        {"--grace-ms", "N", "to wait for the last results", .integer = &plan->grace_ms,
         .max = DAY_MS},
        {"--max-p99-ms", "N", "fail above this latency", .number = &plan->p99_ms_max, .min = 0.001,
         .max = DAY_MS},
        {"--max-latency-ms", "N", "fail if any result is later", .number = &plan->latency_ms_max,
         .min = 0.001, .max = DAY_MS},
        {"--max-lost", "N", "fail above this many lost (default 0)", .integer = &plan->lost_max,
         .max = INT32_MAX},
        {"--max-lag-ms", "N", "own lag that leaves a run valid", .number = &plan->lag_ms_max,
         .max = DAY_MS},
        {"--json", NULL, "end with one line of JSON", .flag = &plan->json},
        {0}};
    const char *about =
        "Bots play real matches on a fixed schedule. Latency runs from when a swing was\n"
        "due to when each member got its result. Use it only on a server of your own.";
    options_parse("load [options]", about, options, argc, argv);
}

/* The schedule sets the pace, so by default a turn opens at once and waits. */
static void plan_room(struct load_plan *plan, const struct arguments *given) {
    room_options_apply(&given->room, &plan->room);
    struct dg_room_rules *rules = &plan->room.rules;
    rules->pause_ms = rules->show_ms = 0;
    rules->turn_ms = PATIENT_TURN_MS;
    if (plan->each[LOAD_PLAYER] > DEFAULT_SEATS) rules->seats = plan->each[LOAD_PLAYER];
    struct dg_problem problem;
    if (given->rules &&
        !dg_json_read_file(&dg_room_rules_schema, rules, given->rules, DG_KEYS_STRICT, &problem))
        terminal_exit(EXIT_USAGE, "%s", problem.text);
    if (given->room.outs) rules->outs = given->room.outs;
    if (plan->swing_every_ms && rules->show_ms >= plan->swing_every_ms)
        terminal_exit(EXIT_USAGE, "%s: show_ms must be below --swing-every-ms, or turns open late",
                      given->rules);
    if (rules->seats != DG_RULE_UNCHANGED && rules->seats < plan->each[LOAD_PLAYER])
        terminal_exit(EXIT_USAGE, "%s: seats must be at least --players", given->rules);
}

static bool read_input(const char *line, int32_t game, union dg_input *input,
                       struct dg_problem *problem) {
    cJSON *json = lines_parse_json(line, strlen(line), problem);
    memset(input, 0, sizeof *input);
    bool read =
        json && dg_json_read(dg_input_schema(game), input, game, json, DG_KEYS_STRICT, problem);
    cJSON_Delete(json);
    struct dg_objection invalid;
    return read && (dg_game(game)->check_offline_input(input, &invalid) ||
                    dg_problem_from_validation_error(problem, &invalid));
}

static void read_inputs(struct load_plan *plan, const char *path) {
    struct lines lines = {open(path, O_RDONLY | O_CLOEXEC), path};
    if (lines.descriptor < 0) terminal_exit(EXIT_USAGE, "%s: %s", path, strerror(errno));
    size_t capacity = 0;
    for (const char *line; (line = lines_next(&lines)); plan->input_count++) {
        if (plan->input_count == INPUTS_MAX)
            terminal_exit(EXIT_USAGE, "%s: more than %d lines", path, INPUTS_MAX);
        if (plan->input_count == capacity) {
            capacity = capacity * 2 + 64;
            plan->inputs = must_resize(plan->inputs, capacity * sizeof *plan->inputs);
        }
        struct dg_problem problem;
        if (!read_input(line, plan->room.game, &plan->inputs[plan->input_count], &problem))
            terminal_exit(EXIT_USAGE, "%s: line %ld: %s", path, lines.number, problem.text);
    }
    lines_close(&lines);
    if (!plan->input_count) terminal_exit(EXIT_USAGE, "%s: the file is empty", path);
}

static void find_web(struct load_plan *plan) {
    if (!plan->web) plan->web = plan->connection.server;
    char host[DG_HOST_BYTES];
    struct dg_problem problem;
    plan->web_port = DG_DEFAULT_PORT;
    if (!dg_authority_parse(plan->web, host, &plan->web_port, &problem))
        terminal_exit(EXIT_USAGE, "--web: %s", problem.text);
    struct dg_ips ips = dg_lookup_now(host);
    if (!ips.count) terminal_exit(EXIT_USAGE, "--web: no address was found for %s", plan->web);
    /* The default server listens on IPv4 alone, whichever family its name lists first. */
    plan->web_ip = ips.items[ips.items[1].family == DG_FAMILY_IPV4];
}

static void plan_clients(struct load_plan *plan, const struct arguments *given) {
    for (int32_t i = 0; i < plan->sources.count; i++)
        if (!dg_ip_parse(plan->sources.items[i], &(struct dg_ip){0}))
            terminal_exit(EXIT_USAGE, "--source: %s is no IP address", plan->sources.items[i]);
    if (given->loss > 0 && plan->connection.transport == DG_TRANSPORT_WEBSOCKET)
        terminal_exit(EXIT_USAGE, "--loss drops datagrams, and a WebSocket has none");
    struct dg_client_options *client = &plan->player_client;
    dg_client_options_default(client, DG_ABI_VERSION);
    client->load = true;
    client->relays = plan->relays_per_second > 0;
    client->json = given->dialect == DG_DIALECT_JSON;
    client->drop_share = given->loss;
    plan->spectator_client = *client;
    plan->spectator_connection = plan->connection;
    if (given->spectator_server) {
        plan->spectator_connection.server = given->spectator_server;
        plan->spectator_connection.websocket_url = NULL;
    }
    connection_trust(&plan->connection, client);
    connection_trust(&plan->spectator_connection, &plan->spectator_client);
    if (plan->each[LOAD_VIEWER]) find_web(plan);
    plan->own_sockets |= plan->sources.count || plan->connection.transport != DG_TRANSPORT_UDP ||
                         !load_has_many_sources(&plan->connection) ||
                         !load_has_many_sources(&plan->spectator_connection);
}

static void count_members(struct load_plan *plan) {
    int64_t members = 0;
    for (int kind = 0; kind < LOAD_KINDS; kind++)
        members += (int64_t)plan->rooms * plan->each[kind];
    if (members > MEMBERS_MAX)
        terminal_exit(EXIT_USAGE, "%lld members are more than the %d that one run can hold",
                      (long long)members, MEMBERS_MAX);
    plan->members = (int32_t)members;
    if (plan->slow_spectators > plan->each[LOAD_SPECTATOR])
        terminal_exit(EXIT_USAGE, "--slow-spectators is more than --spectators");
}

void load_plan_read(struct load_plan *plan, int argc, char **argv) {
    *plan = (struct load_plan){.rooms = 10,
                               .each = {[LOAD_PLAYER] = 4},
                               .swing_every_ms = 1000,
                               .seconds = 10,
                               .grace_ms = 10000,
                               .verify_every = 100,
                               .storm_share = 1,
                               .slow_ms = 5000,
                               .connection.transport = DG_TRANSPORT_UDP,
                               .lag_ms_max = 20};
    struct arguments given = {0};
    parse(plan, &given, argc, argv);
    count_members(plan);
    plan_room(plan, &given);
    if (given.swings) read_inputs(plan, given.swings);
    bot_tickets_read(&plan->tickets);
    plan_clients(plan, &given);
}
