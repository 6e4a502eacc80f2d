#include "server/config/values.h"

#include "proto/json.h"
#include "proto/text.h"
#include "server/base/memory.h"
#include "server/config/config.h"

#include <cjson/cJSON.h>
#include <ctype.h>
#include <math.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS ".-_"

/* Leaves room for /watch/ and a code. */
enum { WEB_URL_BYTES = DG_URL_BYTES - 32 };

static bool read_text(char *to, size_t capacity, const cJSON *json, struct dg_problem *problem) {
    if (!cJSON_IsString(json)) return dg_problem_set(problem, "must be text in double quotes");
    if (!json->valuestring[0]) return dg_problem_set(problem, "is empty");
    if (strlen(json->valuestring) >= capacity)
        return dg_problem_set(problem, "is longer than %zu bytes", capacity - 1);
    dg_text_copy(to, capacity, json->valuestring);
    return true;
}

static bool read_path(void *value, const cJSON *json, struct dg_problem *problem) {
    return read_text(value, PATH_MAX, json, problem);
}

/* Splits HOST:PORT or [HOST]:PORT. */
static bool split_address(const char *text, char host[DG_ADDRESS_BYTES], uint16_t *port,
                          struct dg_problem *problem) {
    bool bracketed = text[0] == '[';
    size_t length = strspn(text + bracketed, bracketed ? NAME_CHARACTERS ":" : NAME_CHARACTERS);
    const char *rest = text + bracketed + length, *joint = bracketed ? "]:" : ":";
    if (length == 0 || strncmp(rest, joint, strlen(joint)) != 0)
        return dg_problem_set(problem,
                              "\"%s\" is not HOST:PORT, such as 0.0.0.0:7420 or [::1]:7420", text);
    const char *digits = rest + strlen(joint);
    unsigned long number = strtoul(digits, NULL, 10);
    if (!digits[0] || digits[strspn(digits, DIGITS)] || number > UINT16_MAX)
        return dg_problem_set(problem, "the port \"%s\" is not a number from 0 to 65535", digits);
    dg_text_copy(host, length + 1, text + bracketed);
    *port = (uint16_t)number;
    return true;
}

static bool read_host_port(void *value, const cJSON *json, struct dg_problem *problem) {
    char host[DG_ADDRESS_BYTES];
    uint16_t port = 0;
    return read_text(value, DG_ADDRESS_BYTES, json, problem) &&
           split_address(value, host, &port, problem);
}

/* A name is looked up as IPv4, which is all that ENet's clients speak. */
static bool resolve(const char *host, struct ip *ip, struct dg_problem *problem) {
    if (ip_parse(host, ip)) return true;
    if (!host[strspn(host, DIGITS ".")] || strchr(host, ':'))
        return dg_problem_set(problem, "\"%s\" is not an IP address", host);
    struct addrinfo wanted = {.ai_family = AF_INET}, *found;
    int failure = getaddrinfo(host, NULL, &wanted, &found);
    if (failure) return dg_problem_set(problem, "\"%s\": %s", host, gai_strerror(failure));
    *ip = address_from_socket(found->ai_addr).ip;
    freeaddrinfo(found);
    return true;
}

static bool read_endpoint(void *value, const cJSON *json, struct dg_problem *problem) {
    struct config_endpoint *endpoint = value;
    char text[DG_ADDRESS_BYTES] = "", host[DG_ADDRESS_BYTES] = "";
    endpoint->given = true;
    return read_text(text, sizeof text, json, problem) &&
           split_address(text, host, &endpoint->address.port, problem) &&
           resolve(host, &endpoint->address.ip, problem);
}

static void drop_suffix(char *text, const char *suffix) {
    size_t length = strlen(text), suffix_length = strlen(suffix);
    if (length > suffix_length && strcmp(text + length - suffix_length, suffix) == 0)
        text[length - suffix_length] = '\0';
}

const char *config_url_path(const char *url) {
    const char *host = strstr(url, "://");
    return host ? strchrnul(host + 3, '/') : "";
}

/* Spells it as a browser's Origin header does. */
static bool normalize_site(char *url, struct dg_problem *problem) {
    for (char *at = url; *at; at++) *at = (char)tolower((unsigned char)*at);
    bool secure = strncmp(url, "https://", 8) == 0;
    if (!secure && strncmp(url, "http://", 7) != 0)
        return dg_problem_set(problem, "\"%s\" does not begin with http:// or https://", url);
    char *host = url + (secure ? 8 : 7);
    drop_suffix(host, "/");
    drop_suffix(host, secure ? ":443" : ":80");
    if (!host[0] || host[strspn(host, NAME_CHARACTERS "[]:")])
        return dg_problem_set(problem, "\"%s\" must be a host and perhaps a port, with no path",
                              url);
    return true;
}

/* The path goes into pages unescaped, and is compared with paths that browsers have tidied. */
static bool read_web_url(void *value, const cJSON *json, struct dg_problem *problem) {
    char *url = value, path[WEB_URL_BYTES];
    if (!read_text(url, WEB_URL_BYTES, json, problem)) return false;
    drop_suffix(url, "/");
    DG_TEXT_COPY(path, config_url_path(url));
    if (path[strspn(path, NAME_CHARACTERS "~/")] || strstr(json->valuestring, "/.") ||
        strstr(config_url_path(json->valuestring), "//")) {
        return dg_problem_set(problem, "\"%s\" may have only a plain path, such as /games/derby",
                              json->valuestring);
    }
    url[strlen(url) - strlen(path)] = '\0';
    if (!normalize_site(url, problem)) return false;
    dg_text_copy(url + strlen(url), WEB_URL_BYTES - strlen(url), path);
    return true;
}

/* Never quotes it, because it may hold a password. */
static bool read_nats_url(void *value, const cJSON *json, struct dg_problem *problem) {
    if (!read_text(value, CONFIG_NATS_URL_BYTES, json, problem)) return false;
    return !strstr(value, "://") || strncasecmp(value, "nats://", 7) == 0 ||
           strncasecmp(value, "tls://", 6) == 0 ||
           dg_problem_set(problem, "must begin with nats:// or tls://");
}

static bool read_webhook_url(void *value, const cJSON *json, struct dg_problem *problem) {
    return read_text(value, ENDPOINT_URL_BYTES, json, problem) &&
           endpoint_check_url(value, problem);
}

static bool read_origin(void *value, const cJSON *json, struct dg_problem *problem) {
    if (cJSON_IsString(json) && strcmp(json->valuestring, "*") == 0)
        return read_text(value, DG_URL_BYTES, json, problem);
    return read_text(value, WEB_URL_BYTES, json, problem) && normalize_site(value, problem);
}

bool value_parse_range(const char *text, struct ip_range *range, struct dg_problem *problem) {
    return ip_range_parse(text, range) ||
           dg_problem_set(problem, "\"%s\" is not an address or a range such as 10.0.0.0/8", text);
}

static bool read_range(void *value, const cJSON *json, struct dg_problem *problem) {
    char text[DG_ADDRESS_BYTES];
    return read_text(text, sizeof text, json, problem) && value_parse_range(text, value, problem);
}

static bool read_list(void *items, size_t item_bytes, int32_t *count,
                      bool (*read_item)(void *, const cJSON *, struct dg_problem *),
                      const cJSON *json, struct dg_problem *problem) {
    bool is_list = cJSON_IsArray(json);
    *count = is_list ? cJSON_GetArraySize(json) : 1;
    if (*count > CONFIG_ITEMS_MAX)
        return dg_problem_set(problem, "has more than %d items", CONFIG_ITEMS_MAX);
    if (!is_list) return read_item(items, json, problem);
    for (int32_t i = 0; i < *count; i++)
        if (!read_item((char *)items + i * item_bytes, cJSON_GetArrayItem(json, i), problem))
            return dg_problem_in_item(problem, i);
    return true;
}

static bool read_paths(void *value, const cJSON *json, struct dg_problem *problem) {
    struct config_paths *list = value;
    return read_list(list->items, sizeof *list->items, &list->count, read_path, json, problem);
}

static bool read_ranges(void *value, const cJSON *json, struct dg_problem *problem) {
    struct config_ranges *list = value;
    return read_list(list->items, sizeof *list->items, &list->count, read_range, json, problem);
}

static bool read_origins(void *value, const cJSON *json, struct dg_problem *problem) {
    struct config_origins *list = value;
    return read_list(list->items, sizeof *list->items, &list->count, read_origin, json, problem);
}

const struct dg_custom_codec value_endpoint = {"HOST:PORT", .read_json = read_endpoint};
const struct dg_custom_codec value_host_port = {"HOST:PORT", .read_json = read_host_port};
const struct dg_custom_codec value_web_url = {"URL", .read_json = read_web_url};
const struct dg_custom_codec value_nats_url = {"URL", .read_json = read_nats_url};
const struct dg_custom_codec value_webhook_url = {"URL", .read_json = read_webhook_url};
const struct dg_custom_codec value_file = {"FILE", .read_json = read_path};
const struct dg_custom_codec value_folder = {"DIR", .read_json = read_path};
const struct dg_custom_codec value_files = {"FILE...", .read_json = read_paths};
const struct dg_custom_codec value_ranges = {"CIDR...", .read_json = read_ranges};
const struct dg_custom_codec value_origins = {"URL...", .read_json = read_origins};

bool value_is_list(const struct dg_field *field) {
    return field->codec && strstr(field->codec->type_name, "...");
}

/* ---- Text becomes the JSON that a field expects, so that one reader checks both ---- */

bool value_read_json(const struct dg_field *field, void *parent, const cJSON *json,
                     struct dg_problem *problem) {
    struct dg_field bare = *field;
    bare.name = NULL;
    const struct dg_schema schema = {field->name, &bare, 1};
    return dg_json_read(&schema, parent, 0, json, DG_KEYS_STRICT, problem);
}

static cJSON *parse_switch(const char *text, struct dg_problem *problem) {
    static const char *const words[] = {"false", "true", "0", "1", "no", "yes", "off", "on"};
    for (size_t i = 0; i < DG_COUNT_OF(words); i++)
        if (dg_text_equal_caseless(text, words[i])) return must_have(cJSON_CreateBool(i % 2 == 1));
    dg_problem_set(problem, "\"%s\" is neither true nor false", text);
    return NULL;
}

static cJSON *parse_number(const char *text, struct dg_problem *problem) {
    char *end;
    double number = strtod(text, &end);
    if (end != text && !*end && isfinite(number)) return must_have(cJSON_CreateNumber(number));
    dg_problem_set(problem, "\"%s\" is not a plain number", text);
    return NULL;
}

bool value_read_text(const struct dg_field *field, void *parent, const char *text,
                     struct dg_problem *problem) {
    cJSON *json = field->kind == DG_KIND_BOOL  ? parse_switch(text, problem)
                  : field->kind == DG_KIND_INT ? parse_number(text, problem)
                                               : must_have(cJSON_CreateString(text));
    bool read = json && value_read_json(field, parent, json, problem);
    cJSON_Delete(json);
    return read;
}
