#include "client-stub/cli/connection.h"

#include "client-stub/cli/lines.h"
#include "client-stub/cli/terminal.h"
#include "client-stub/lib/lender.h"
#include "proto/key.h"
#include "proto/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <uv.h>

enum { SERVER_NAME_BYTES = 300, LEAVE_WAIT_MS = 3000 };

const char *const connection_transports[] = {[DG_TRANSPORT_AUTO] = "auto",
                                             [DG_TRANSPORT_UDP] = "udp",
                                             [DG_TRANSPORT_WEBSOCKET] = "websocket",
                                             NULL};

int64_t connection_now_us(void) {
    return (int64_t)(uv_hrtime() / 1000);
}

int64_t connection_now_ms(void) {
    return connection_now_us() / 1000;
}

struct dg_client *connection_open(const struct dg_client_options *options) {
    return connection_open_sharing(options, NULL);
}

struct dg_client *connection_open_sharing(const struct dg_client_options *options,
                                          struct dg_view *shared) {
    char problem[DG_CLIENT_TEXT_BYTES];
    struct dg_client *client = dg_client_open_sharing(options, shared, problem);
    if (client) return client;
    static const char *const flags[][2] = {
        {"pins:", "--pin"}, {"transport:", "--transport"}, {"websocket_url:", "--websocket-url"}};
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++) {
        size_t length = strlen(flags[i][0]);
        if (!strncmp(problem, flags[i][0], length))
            terminal_exit(EXIT_USAGE, "%s:%s", flags[i][1], problem + length);
    }
    terminal_exit(EXIT_USAGE, "%s", problem);
}

void connection_require(const struct dg_client *client, int32_t error) {
    if (error != DG_OK) terminal_exit(EXIT_USAGE, "%s", dg_client_problem(client));
}

static void add_pin(struct connection *connection, const char *pin) {
    size_t used = strlen(connection->pins), space = sizeof connection->pins - used;
    if ((size_t)snprintf(connection->pins + used, space, "%s ", pin) >= space)
        terminal_exit(EXIT_USAGE, "a server may have at most %d pins of 64 digits each",
                      DG_CLIENT_PINS_MAX);
}

static void find_known_servers(struct connection *connection) {
    const char *config = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");
    char *path = connection->known_path;
    if (connection->known_servers)
        dg_text_copy(path, PATH_MAX, connection->known_servers);
    else if (config && *config)
        snprintf(path, PATH_MAX, "%s/dinger/known_servers", config);
    else if (home && *home)
        snprintf(path, PATH_MAX, "%s/.config/dinger/known_servers", home);
    else
        terminal_exit(EXIT_USAGE, "HOME is not set, so give --pin or --known-servers");
}

static void spell_out(const char *server, char name[SERVER_NAME_BYTES]) {
    const char *colon = strrchr(server, ':');
    const char *port = colon && !strchr(colon, ']') ? "" : strchr(CONNECTION_DEFAULT_SERVER, ':');
    snprintf(name, SERVER_NAME_BYTES, "%s%s", server, port);
}

/* A line that cannot be read is an error, since skipping it would trust a new key in its place. */
static void recall_keys(struct connection *connection, const char *name) {
    struct lines lines = {open(connection->known_path, O_RDONLY | O_CLOEXEC),
                          connection->known_path};
    if (lines.descriptor < 0 && errno == ENOENT) return;
    if (lines.descriptor < 0) terminal_exit(EXIT_FAILURE, "%s: %s", lines.path, strerror(errno));
    for (char *line; (line = lines_next(&lines));) {
        if (*line == '#') continue;
        char *key_text = line + strcspn(line, " \t");
        uint8_t key[DG_KEY_BYTES];
        if (!dg_key_parse(key_text, key))
            terminal_exit(EXIT_USAGE, "%s: line %ld: expected HOST:PORT and a key of 64 digits",
                          lines.path, lines.number);
        *key_text++ = '\0';
        char listed[SERVER_NAME_BYTES];
        spell_out(line, listed);
        if (dg_text_equal_caseless(listed, name))
            add_pin(connection, key_text + strspn(key_text, " \t"));
    }
    lines_close(&lines);
}

static void set_route(const struct connection *connection, struct dg_client_options *options) {
    options->server = connection->server;
    options->transport = connection->transport;
    options->websocket_url = connection->websocket_url;
}

/* Asks for the public rooms, which tells a stranger no code, name or ticket. */
static void ask_for_key(struct connection *connection, char key[DG_CLIENT_KEY_TEXT_BYTES]) {
    struct dg_client_options options;
    dg_client_options_default(&options, DG_ABI_VERSION);
    set_route(connection, &options);
    options.allow_unpinned = true;
    struct dg_client *client = connection_open(&options);
    connection_require(client, dg_client_list(client));
    struct dg_client_event event = {0};
    while (!dg_client_server_key(client, key)) {
        if (event.type == DG_CLIENT_CLOSED) exit(connection_explain(connection, &event.as.error));
        if (!dg_client_poll(client, &event) && !dg_client_server_key(client, key))
            dg_client_wait(client, 100);
    }
    dg_client_close(client);
}

static void remember_key(struct connection *connection, const char *name) {
    char key[DG_CLIENT_KEY_TEXT_BYTES];
    ask_for_key(connection, key);
    /* If this fails so does the open, which names the file. */
    paths_make_parents(connection->known_path, &(struct dg_problem){0});
    FILE *file = fopen(connection->known_path, "a+e");
    if (!file) terminal_exit(EXIT_FAILURE, "%s: %s", connection->known_path, strerror(errno));
    bool line_is_open = fseek(file, -1, SEEK_END) == 0 && fgetc(file) != '\n';
    fseek(file, 0, SEEK_END);
    fprintf(file, "%s%s %s\n", line_is_open ? "\n" : "", name, key);
    if (fclose(file) != 0)
        terminal_exit(EXIT_FAILURE, "%s: %s", connection->known_path, strerror(errno));
    terminal_fail(0, "first contact with %s; its key %s is now remembered in %s", name, key,
                  connection->known_path);
    add_pin(connection, key);
}

/* Only for a loopback address does libdinger open a client that has no pin. */
static bool needs_no_pin(const struct connection *connection) {
    struct dg_client_options options;
    dg_client_options_default(&options, DG_ABI_VERSION);
    set_route(connection, &options);
    struct dg_client *client = dg_client_open(&options, NULL);
    bool opened = client != NULL;
    dg_client_close(client);
    return opened;
}

void connection_trust(struct connection *connection, struct dg_client_options *options) {
    if (!connection->server) connection->server = CONNECTION_DEFAULT_SERVER;
    set_route(connection, options);
    options->pins = connection->pins;
    connection->is_loopback = needs_no_pin(connection);
    for (int32_t i = 0; i < connection->given_pins.count; i++)
        add_pin(connection, connection->given_pins.items[i]);
    if (options->json) options->allow_unpinned = true;
    if (options->json || connection->given_pins.count) return;
    if (connection->is_loopback && !connection->known_servers) return;

    char name[SERVER_NAME_BYTES];
    spell_out(connection->server, name);
    find_known_servers(connection);
    recall_keys(connection, name);
    if (!*connection->pins) remember_key(connection, name);
    connection->remembered = true;
}

int connection_explain(const struct connection *connection, const struct dg_client_error *error) {
    int32_t code = error->code;
    terminal_fail(0, "%s: %s (%s)", connection->server,
                  *error->message ? error->message : dg_error_text(code), dg_error_name(code));
    if (code == DG_BAD_KEY && connection->remembered)
        terminal_fail(0,
                      "this is not the key that was remembered. Someone may be posing as the "
                      "server. If its operator changed the key, delete the server's line from %s",
                      connection->known_path);
    bool users_slip = code == DG_BAD_MESSAGE || code == DG_NO_SUCH_PARK;
    return users_slip ? EXIT_USAGE : EXIT_FAILURE;
}

void connection_invite(const struct connection *connection, const struct dg_seat *seat,
                       const char *command, FILE *out) {
    bool is_default = !strcmp(connection->server, CONNECTION_DEFAULT_SERVER);
    const char *flag = is_default ? "" : " --server ",
               *server = is_default ? "" : connection->server;
    fprintf(out, "Play:     %s play %s%s%s\n", command, seat->code, flag, server);
    fprintf(out, "Watch:    %s watch %s%s%s\n", command, seat->watch_code, flag, server);
    if (*seat->watch_url) fprintf(out, "Browser:  %s\n", seat->watch_url);
    if (*seat->play_url) fprintf(out, "Join in:  %s\n", seat->play_url);
    fputc('\n', out);
}

void connection_leave(struct dg_client *client) {
    bool has_left = dg_client_leave(client) != DG_OK;
    int64_t end_ms = connection_now_ms() + LEAVE_WAIT_MS;
    struct dg_client_event event;
    while (dg_client_state(client) != DG_STATE_IDLE && connection_now_ms() < end_ms) {
        if (!dg_client_poll(client, &event)) {
            dg_client_wait(client, 50);
        } else if (event.type == DG_CLIENT_CLOSED) {
            has_left = event.as.error.code == DG_LEFT;
        }
    }
    if (!has_left && dg_client_seat(client)->player) {
        terminal_fail(
            0, "the server did not confirm the leave, so it holds the seat until that expires");
    }
    dg_client_close(client);
}

/* ---- Tickets for bots ---- */

/* A spectator shows its ticket at each reconnection, so it must outlast the longest load. */
enum { TICKET_LIFE_S = 14 * 86400 };

void bot_tickets_read(struct bot_tickets *tickets) {
    struct dg_problem problem;
    if (tickets->path && !paths_read_secret(tickets->path, tickets->secret, &problem))
        terminal_exit(EXIT_USAGE, "%s", problem.text);
}

void bot_tickets_mint(const struct bot_tickets *tickets, const char *name,
                      char text[DG_TICKET_TEXT_BYTES]) {
    text[0] = '\0';
    if (!tickets->path) return;
    struct dg_ticket ticket = {.expires_s = time(NULL) + TICKET_LIFE_S};
    snprintf(ticket.subject, sizeof ticket.subject, "dinger:%s", name);
    DG_TEXT_COPY(ticket.name, name);
    struct dg_problem problem;
    if (!dg_ticket_mint(&ticket, (const uint8_t *)tickets->secret, strlen(tickets->secret), text,
                        &problem))
        terminal_exit(EXIT_USAGE, "%s: %s", tickets->path, problem.text);
}
