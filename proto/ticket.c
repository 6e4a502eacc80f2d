#include "proto/ticket.h"

#include "proto/json.h"
#include "proto/text.h"

#include <cjson/cJSON.h>
#include <sodium.h>
#include <string.h>

#define BASE64 sodium_base64_VARIANT_URLSAFE_NO_PADDING
#define AUDIENCE "dinger"
/* This is in the year 5138. A later time must have been given in milliseconds by mistake. */
#define TIME_S_MAX 1e11

enum { SIGNATURE_BYTES = crypto_auth_hmacsha256_BYTES };

static const char *const role_names[] = {
    [DG_TICKET_PLAYER] = "player", [DG_TICKET_SPECTATOR] = "spectator"};

static const struct dg_field player_fields[] = {
    {DG_TEXT(struct dg_player_claims, data, "data"), .flags = DG_OPAQUE,
     DG_IF(struct dg_player_claims, has_data)},
    {DG_DECIMAL(struct dg_player_claims, batter_curve, "batter_curve", 2, 1, 2),
     DG_IF(struct dg_player_claims, has_batter_curve)},
};
static const struct dg_schema player_schema = {DG_SCHEMA("claims", player_fields)};

void dg_player_claims_apply(const struct dg_player_claims *claims, char data[DG_DATA_BYTES],
                            struct dg_traits *traits) {
    if (claims->has_data) dg_text_copy(data, DG_DATA_BYTES, claims->data);
    if (claims->has_batter_curve) traits->batter_curve = claims->batter_curve;
}

static void sign(const char *text, size_t length, const uint8_t *secret, size_t secret_length,
                 uint8_t signature[SIGNATURE_BYTES]) {
    crypto_auth_hmacsha256_state state;
    crypto_auth_hmacsha256_init(&state, secret, secret_length);
    crypto_auth_hmacsha256_update(&state, (const uint8_t *)text, length);
    crypto_auth_hmacsha256_final(&state, signature);
    sodium_memzero(&state, sizeof state);
}

static bool is_signed(const char *text, const char *last_dot, const uint8_t *secret,
                      size_t secret_length) {
    uint8_t given[SIGNATURE_BYTES], expected[SIGNATURE_BYTES];
    size_t length = 0;
    sign(text, (size_t)(last_dot - text), secret, secret_length, expected);
    return sodium_base642bin(given, sizeof given, last_dot + 1, strlen(last_dot + 1), NULL, &length,
                             NULL, BASE64) == 0 &&
           length == sizeof given && sodium_memcmp(given, expected, sizeof given) == 0;
}

/* NULL unless the part holds JSON. */
static cJSON *parse_part(const char *start, const char *end) {
    char json[DG_TICKET_TEXT_BYTES];
    size_t length;
    if (sodium_base642bin((uint8_t *)json, sizeof json, start, (size_t)(end - start), NULL, &length,
                          NULL, BASE64) != 0) {
        return NULL;
    }
    struct dg_problem ignored;
    return dg_json_parse(json, length, &ignored);
}

/* RFC 7519 has the last of two claims of one name win. A null counts as absent. */
static const cJSON *find(const cJSON *object, const char *name) {
    const cJSON *found = NULL, *item;
    cJSON_ArrayForEach(item, object) {
        if (item->string && strcmp(item->string, name) == 0) found = item;
    }
    return cJSON_IsNull(found) ? NULL : found;
}

static bool is_text(const cJSON *item, const char *text) {
    return cJSON_IsString(item) && strcmp(item->valuestring, text) == 0;
}

static bool check_header(const char *start, const char *end, struct dg_problem *problem) {
    cJSON *header = parse_part(start, end);
    bool is_hs256 = is_text(find(header, "alg"), "HS256"), has_extensions = find(header, "crit");
    cJSON_Delete(header);
    if (!is_hs256) return dg_problem_set(problem, "the ticket's `alg` must be HS256");
    return !has_extensions || dg_problem_set(problem, "the ticket's header must have no `crit`");
}

static bool read_text(const cJSON *claims, const char *name, char text[DG_TICKET_CLAIM_BYTES],
                      struct dg_problem *problem) {
    const char *value = cJSON_GetStringValue(find(claims, name));
    size_t length = value ? strlen(value) : 0;
    if (length == 0 || length >= DG_TICKET_CLAIM_BYTES || !dg_text_is_printable(value, length)) {
        return dg_problem_set(problem,
                              "the ticket's `%s` must be a string of 1 to %d bytes with no "
                              "control characters",
                              name, DG_TICKET_CLAIM_BYTES - 1);
    }
    dg_text_copy(text, DG_TICKET_CLAIM_BYTES, value);
    return true;
}

static bool read_time(const cJSON *claims, const char *name, int64_t *time_s,
                      struct dg_problem *problem) {
    const cJSON *item = find(claims, name);
    if (!cJSON_IsNumber(item) || !(item->valuedouble >= 0 && item->valuedouble <= TIME_S_MAX)) {
        return dg_problem_set(problem, "the ticket's `%s` must be seconds since 1970", name);
    }
    *time_s = (int64_t)item->valuedouble;
    return true;
}

static bool read_role(const cJSON *role, struct dg_ticket *ticket, struct dg_problem *problem) {
    for (int i = DG_TICKET_PLAYER; i <= DG_TICKET_SPECTATOR; i++) {
        if (is_text(role, role_names[i])) ticket->role = (enum dg_ticket_role)i;
    }
    return !role || ticket->role != DG_TICKET_ANY_ROLE ||
           dg_problem_set(problem, "the ticket's `role` must be player or spectator");
}

/* A token that the backend signed for another service must not serve as a ticket. */
static bool check_audience(const cJSON *audience, struct dg_problem *problem) {
    bool is_ours = !audience || is_text(audience, AUDIENCE);
    const cJSON *item;
    cJSON_ArrayForEach(item, audience) is_ours |= is_text(item, AUDIENCE);
    return is_ours || dg_problem_set(problem, "the ticket's `aud` must name " AUDIENCE);
}

/* They are picked out first, since the codec would take a key in any letter case. */
static bool read_player_claims(const cJSON *claims, struct dg_player_claims *player,
                               struct dg_problem *problem) {
    for (size_t i = 0; i < player_schema.count; i++) {
        const cJSON *claim = find(claims, player_fields[i].name);
        if (!claim) continue;
        cJSON alone = *claim;
        alone.next = alone.prev = NULL;
        struct dg_problem unshown;
        if (!dg_json_read(&player_schema, player, 0,
                          &(cJSON){.type = cJSON_Object, .child = &alone}, DG_KEYS_LENIENT,
                          &unshown)) {
            return dg_problem_set(problem,
                                  "the ticket's `data` must be a string of up to %d bytes, and its "
                                  "`batter_curve` from 1 to 2",
                                  DG_DATA_BYTES - 1);
        }
    }
    return true;
}

static bool read_claims(const char *start, const char *end, struct dg_ticket *ticket,
                        struct dg_problem *problem) {
    cJSON *claims = parse_part(start, end);
    bool read =
        read_text(claims, "sub", ticket->subject, problem) &&
        read_text(claims, "name", ticket->name, problem) &&
        read_time(claims, "exp", &ticket->expires_s, problem) &&
        (!find(claims, "nbf") || read_time(claims, "nbf", &ticket->not_before_s, problem)) &&
        (!find(claims, "room") || read_text(claims, "room", ticket->room, problem)) &&
        read_role(find(claims, "role"), ticket, problem) &&
        check_audience(find(claims, "aud"), problem) &&
        read_player_claims(claims, &ticket->player, problem);
    cJSON_Delete(claims);
    return read;
}

static bool refuse_length(struct dg_problem *problem) {
    return dg_problem_set(problem, "the ticket is longer than %d bytes", DG_TICKET_TEXT_BYTES - 1);
}

static bool read_ticket(const char *text, const uint8_t *secret, size_t secret_length,
                        struct dg_ticket *ticket, struct dg_problem *problem) {
    *ticket = (struct dg_ticket){0};
    if (secret_length < DG_TICKET_SECRET_BYTES_MIN) {
        return dg_problem_set(problem, "the ticket secret must be at least %d bytes long",
                              DG_TICKET_SECRET_BYTES_MIN);
    }
    if (!text[0]) return dg_problem_set(problem, "this server asks for a join ticket");
    if (strlen(text) >= DG_TICKET_TEXT_BYTES) return refuse_length(problem);
    const char *first_dot = strchr(text, '.'), *last_dot = strrchr(text, '.');
    if (!first_dot || strchr(first_dot + 1, '.') != last_dot) {
        return dg_problem_set(problem, "the ticket is not a JSON Web Token of three parts");
    }
    if (!check_header(text, first_dot, problem)) return false;
    if (!is_signed(text, last_dot, secret, secret_length)) {
        return dg_problem_set(problem, "the ticket is not signed with this server's secret");
    }
    return read_claims(first_dot + 1, last_dot, ticket, problem);
}

bool dg_ticket_verify(const char *text, const uint8_t *secret, size_t secret_length, int64_t now_s,
                      struct dg_ticket *ticket, struct dg_problem *problem) {
    if (!read_ticket(text, secret, secret_length, ticket, problem)) return false;
    if (now_s >= ticket->expires_s) return dg_problem_set(problem, "the ticket has expired");
    return now_s >= ticket->not_before_s - DG_TICKET_CLOCK_SKEW_S ||
           dg_problem_set(problem, "the ticket is not valid yet");
}

static void put_claims(struct dg_buffer *out, const struct dg_ticket *ticket) {
    dg_put_byte(out, '{');
    dg_json_add_text(out, "sub", ticket->subject);
    dg_json_add_text(out, "name", ticket->name);
    dg_json_add_number(out, "exp", ticket->expires_s);
    if (ticket->not_before_s) dg_json_add_number(out, "nbf", ticket->not_before_s);
    if (ticket->room[0]) dg_json_add_text(out, "room", ticket->room);
    if (ticket->role) dg_json_add_text(out, "role", role_names[ticket->role]);
    dg_json_write_fields(&player_schema, &ticket->player, 0, out);
    dg_put_byte(out, '}');
}

static void put_base64(struct dg_buffer *out, const void *bytes, size_t length) {
    char text[sodium_base64_ENCODED_LEN(DG_TICKET_TEXT_BYTES, BASE64)];
    dg_put_text(out, sodium_bin2base64(text, sizeof text, bytes, length, BASE64));
}

bool dg_ticket_mint(const struct dg_ticket *ticket, const uint8_t *secret, size_t secret_length,
                    char text[DG_TICKET_TEXT_BYTES], struct dg_problem *problem) {
    static const char header[] = "{\"alg\":\"HS256\",\"typ\":\"JWT\"}";
    char json[DG_TICKET_TEXT_BYTES];
    struct dg_buffer claims = DG_BUFFER_ON(json), out = {(uint8_t *)text, DG_TICKET_TEXT_BYTES};
    put_claims(&claims, ticket);
    put_base64(&out, header, sizeof header - 1);
    dg_put_byte(&out, '.');
    put_base64(&out, json, claims.length);

    uint8_t signature[SIGNATURE_BYTES];
    sign(text, out.length, secret, secret_length, signature);
    dg_put_byte(&out, '.');
    put_base64(&out, signature, sizeof signature);
    dg_put_byte(&out, '\0');
    if (claims.overflowed || out.overflowed) return refuse_length(problem);
    struct dg_ticket reread;
    return read_ticket(text, secret, secret_length, &reread, problem);
}
