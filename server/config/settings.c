/* The table of settings, their defaults, and the help that is printed from them. */
#include "server/config/settings.h"

#include "server/base/log.h"
#include "server/config/values.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { MILLION = 1000000, DAY_MS = 24 * 60 * 60 * 1000 };

#define ABOUT(text) .flags = DG_DEFAULTED, .doc = (text)
/* clang-format off */
#define SWITCH(member, key, text) {DG_BOOL(struct config, member, key), ABOUT(text)}
#define NUMBER(member, key, low, high, text) {DG_INT(struct config, member, key, low, high), ABOUT(text)}
#define CHOICE(member, key, list, text) {DG_ENUM(struct config, member, key, list), ABOUT(text)}
#define VALUE(member, key, form, text) {DG_CUSTOM(struct config, member, key, form), ABOUT(text)}
/* clang-format on */
#define RATE(name, text)                                                                           \
    NUMBER(limits.name.per_second, #name "_per_second", 1, MILLION, text " in a second."),         \
        NUMBER(limits.name.burst, #name "_burst", 1, 1000 * MILLION, text " at once.")

static const struct dg_field fields[] = {
    VALUE(listen, "listen", value_endpoint,
          "The game's UDP address; 127.0.0.1:7420 unless set. Port 0 picks a free one."),
    VALUE(
        http, "http", value_endpoint,
        "The TCP address of pages and WebSockets; loopback and the game's port number unless set."),
    VALUE(admin, "admin", value_endpoint,
          "The TCP address of metrics and admin; loopback and the next port unless set."),
    SWITCH(is_public, "public", "Open the game and web ports to everyone, and print how to join."),
    VALUE(public_url, "public_url", value_web_url,
          "Where browsers reach the web port, such as https://games.example/derby."),
    SWITCH(allow_json, "allow_json", "Serve the cleartext JSON dialect beyond loopback."),
    SWITCH(play_page, "play_page",
           "Serve /play, where people play in a browser. --play-page=false turns it off."),
    VALUE(trusted, "trust", value_ranges, "Lift the limits for each address, for load tests."),
    VALUE(proxies, "proxy", value_ranges,
          "Believe X-Forwarded-For and X-Forwarded-Proto from this reverse proxy."),
    VALUE(origins, "origin", value_origins,
          "Let this site's pages play, read the web API and frame the page; * allows all."),

    VALUE(data, "data", value_folder,
          "The database, key and admin token; ~/.local/state/dinger unless set."),
    NUMBER(retention_days, "retention_days", 0, 36500,
           "Delete finished matches after this many days of running; 0 keeps them."),
    NUMBER(reserve_mb, "reserve_mb", 0, MILLION,
           "Refuse new rooms, seats and matches when the disk has fewer free megabytes."),
    VALUE(parks, "park", value_files,
          "Offer this park or passing field, or every .json file in this folder."),
    VALUE(rules, "rules", value_files, "Change a game's rules with this file."),
    NUMBER(drain_s, "drain_s", 0, 86400,
           "Seconds that a draining server waits for matches to end."),
    CHOICE(log_level, "log_level", log_level_names, "The least serious lines to log."),
    CHOICE(log_format, "log_format", log_format_names,
           "The log's form; auto is text on a terminal and JSON otherwise."),

    VALUE(key_file, "key", value_file,
          "The secret key, from dinger keygen; made in the data folder unless set."),
    VALUE(ticket_secret_file, "ticket_secret_file", value_file,
          "Require join tickets signed with this file's text, or with DINGER_TICKET_SECRET."),
    VALUE(admin_token_file, "admin_token_file", value_file,
          "Use this file's text, or DINGER_ADMIN_TOKEN, in place of the data folder's token."),

    VALUE(webhook.url, "webhook", value_webhook_url,
          "POST to this URL when a match ends or is unranked, and when a room closes."),
    VALUE(webhook_secret_file, "webhook_secret_file", value_file,
          "Sign webhooks with this file's text, or with DINGER_WEBHOOK_SECRET."),

    VALUE(cluster.url, "nats", value_nats_url,
          "Join a cluster through this NATS server, or several separated by commas."),
    VALUE(cluster.advertise, "advertise", value_host_port,
          "The game address that other nodes send clients to; port 0 stands for the game's."),
    VALUE(cluster.credentials_file, "nats_credentials", value_file, "A NATS credentials file."),
    VALUE(cluster.ca_file, "nats_ca", value_file, "Use TLS to NATS, and trust these authorities."),
    VALUE(cluster.certificate_file, "nats_certificate", value_file,
          "This node's TLS certificate for NATS."),
    VALUE(cluster.key_file, "nats_key", value_file, "That certificate's private key."),

    NUMBER(limits.members_max, "members_max", 1, 4 * MILLION, "Players and spectators at once."),
    NUMBER(limits.rooms_max, "rooms_max", 1, 4 * MILLION, "Rooms at once."),
    NUMBER(limits.backlog_bytes_max, "backlog_bytes_max", DG_REPLY_BYTES_MAX, 64 << 20,
           "How far a member may fall behind before it is dropped."),
    NUMBER(limits.absent_ms, "absent_ms", 100, DAY_MS,
           "Silence after which a player's turns are skipped; libdinger's UDP ping is every 9 s."),
    NUMBER(limits.seat_hold_ms, "seat_hold_ms", 0, DAY_MS,
           "How long an absent player's seat is held."),
    NUMBER(limits.empty_room_ms, "empty_room_ms", 0, DAY_MS,
           "How long a room made by a backend waits for its first player."),
    RATE(messages, "Messages from one connection"),
    RATE(emotes, "Emotes from one connection"),
    RATE(relays, "Relays from one connection"),
    RATE(room_relays, "Copies of relays sent to one room's spectators"),
    RATE(audience_relays, "Copies of relays sent to all the server's spectators"),
    RATE(room_bytes, "Bytes that one room may store, beyond its turns,"),
    NUMBER(limits.address_connections_max, "address_connections_max", 1, MILLION,
           "Game connections from one address, and as many seats and event streams."),
    RATE(address_handshakes, "Handshakes from one address"),
    RATE(address_messages, "Messages from the busy connections of one address"),
    RATE(address_rooms, "New rooms from one address"),
    RATE(address_events, "Stored events caused by one address"),
    RATE(address_bytes, "Stored bytes caused by one address"),
    RATE(address_guesses, "Wrong codes from one address"),
    RATE(address_deliveries, "Copies of results and emotes sent because of one address"),
    RATE(address_relays, "Copies of relays from one address's players, or to its spectators,"),
    NUMBER(limits.rules_max.outs, "host_outs_max", 1, MILLION,
           "The most outs a host may choose. More than 100000, a room's most, counts as 100000."),
    NUMBER(limits.rules_max.turns_max, "host_turns_max", 1, MILLION,
           "The most turns a host may choose."),
    NUMBER(limits.rules_max.seats, "host_seats_max", 1, DG_SEATS_MAX,
           "The most seats a host may choose."),
    NUMBER(limits.rules_max.turn_ms, "host_turn_ms_max", 1, DAY_MS,
           "The longest turn_ms a host may choose."),
    NUMBER(limits.rules_max.pause_ms, "host_pause_ms_max", 0, DAY_MS,
           "The longest pause_ms a host may choose."),
    NUMBER(limits.rules_max.show_ms, "host_show_ms_max", 0, DAY_MS,
           "The longest show_ms a host may choose."),
    NUMBER(limits.rules_max.seat_hold_ms, "host_seat_hold_ms_max", 0, DAY_MS,
           "The longest seat_hold_ms a host may choose."),
    NUMBER(viewers_max, "viewers_max", 0, MILLION,
           "Event streams at once, if the open-file limit allows as many."),
    NUMBER(http_connections_max, "http_connections_max", 1, MILLION,
           "Other connections to the web port at once."),
    NUMBER(http_address_connections_max, "http_address_connections_max", 1, MILLION,
           "Other connections to the web or admin port from one address."),
    NUMBER(http_request_s, "http_request_s", 1, 3600,
           "Seconds to send a whole HTTP request, and again to read its answer."),
};
const struct dg_schema settings_schema = {DG_SCHEMA("settings", fields)};

void settings_set_defaults(struct config *config) {
    memset(config, 0, sizeof *config);
    config->play_page = true;
    config->reserve_mb = 64;
    config->drain_s = 300;
    config->log_level = LOG_LEVEL_INFO;
    config->limits = server_options_default().limits;
    config->viewers_max = 50000;
    config->http_connections_max = 2048;
    config->http_address_connections_max = 128;
    config->http_request_s = 20;
}

void setting_flag(const struct dg_field *field, char flag[SETTING_NAME_BYTES]) {
    snprintf(flag, SETTING_NAME_BYTES, "--%s", field->name);
    for (char *at = flag; (at = strchr(at, '_'));) *at = '-';
}

void setting_variable(const struct dg_field *field, char variable[SETTING_NAME_BYTES]) {
    snprintf(variable, SETTING_NAME_BYTES, "DINGER_%s", field->name);
    for (char *at = variable; *at; at++) *at = (char)toupper((unsigned char)*at);
}

/* ---- Help ---- */

enum { HELP_INDENT = 8, HELP_COLUMNS = 80, FACT_BYTES = 64 };

static const char introduction[] =
    "Usage: dingerd [options]\n"
    "\n"
    "Hosts co-op ball games. With no options it serves this machine only.\n"
    "\n"
    "A setting such as --rooms-max is also the variable DINGER_ROOMS_MAX and the key\n"
    "\"rooms_max\" in the file. Flags override variables, which override the file.\n"
    "Repeat a flag marked ..., or separate its variable's items with commas.\n"
    "\n"
    "Options:\n"
    "  --config FILE\n"
    "        Read settings from this JSON file, or from the one in DINGER_CONFIG.\n"
    "  --check\n"
    "        Check the settings and the files that they name, and exit.\n"
    "  --help\n"
    "        Print this text. --help=markdown prints the settings as a table.\n"
    "  --version\n"
    "        Print the version.\n";

struct facts {
    char flag[SETTING_NAME_BYTES];
    const char *placeholder;
    char allowed[FACT_BYTES], by_default[FACT_BYTES];
};

static struct facts facts_of(const struct dg_field *field, const struct config *defaults) {
    struct facts facts = {.placeholder = field->codec ? field->codec->type_name : ""};
    setting_flag(field, facts.flag);
    const void *value = (const char *)defaults + field->offset;
    if (field->kind == DG_KIND_INT) {
        facts.placeholder = "N";
        snprintf(facts.allowed, FACT_BYTES, "%.0f to %.0f", field->min, field->max);
        snprintf(facts.by_default, FACT_BYTES, "%" PRId64, dg_field_get_number(field, value));
    } else if (field->kind == DG_KIND_ENUM) {
        facts.placeholder = "NAME";
        for (const char *const *name = field->names; *name; name++) {
            size_t used = strlen(facts.allowed);
            snprintf(facts.allowed + used, FACT_BYTES - used, "%s%s", used ? ", " : "", *name);
        }
        snprintf(facts.by_default, FACT_BYTES, "%s", field->names[*(const int32_t *)value]);
    } else if (field->kind == DG_KIND_BOOL) {
        snprintf(facts.by_default, FACT_BYTES, "%s", *(const bool *)value ? "true" : "false");
    }
    return facts;
}

static void print_wrapped(const char *text, FILE *out) {
    while (*text) {
        size_t length = strlen(text);
        if (length > HELP_COLUMNS - HELP_INDENT)
            for (length = HELP_COLUMNS - HELP_INDENT; length > 1 && text[length] != ' ';) length--;
        fprintf(out, "%*s%.*s\n", HELP_INDENT, "", (int)length, text);
        text += length + (text[length] == ' ');
    }
}

void settings_print_help(const struct config *defaults, FILE *out) {
    fputs(introduction, out);
    for (size_t i = 0; i < settings_schema.count; i++) {
        const struct dg_field *field = &settings_schema.fields[i];
        struct facts facts = facts_of(field, defaults);
        fprintf(out, "  %s%s%s", facts.flag, facts.placeholder[0] ? " " : "", facts.placeholder);
        if (facts.allowed[0]) fprintf(out, "  (%s; default %s)", facts.allowed, facts.by_default);
        fputc('\n', out);
        print_wrapped(field->doc, out);
    }
}

void settings_print_table(const struct config *defaults, FILE *out) {
    fputs("| Key | Value | Default | Meaning |\n|---|---|---|---|\n", out);
    for (size_t i = 0; i < settings_schema.count; i++) {
        const struct dg_field *field = &settings_schema.fields[i];
        struct facts facts = facts_of(field, defaults);
        bool is_switch = field->kind == DG_KIND_BOOL;
        const char *value = facts.allowed[0] ? facts.allowed : facts.placeholder;
        fprintf(out, "| `%s` | %s | %s | %s |\n", field->name, is_switch ? "true, false" : value,
                facts.by_default, field->doc);
    }
}
