#include "server/http/openapi.h"

#include "server/base/memory.h"
#include "server/http/answers.h"
#include "server/http/json_schema.h"
#include "server/http/routes.h"
#include "server/store/webhook_outbox.h"

#include <ctype.h>
#include <string.h>

#define JSON "application/json"

enum { PATH_BYTES = 128 };

/* The web port is wherever the document came from, which is one level below its root. */
static const char document_head[] =
    "{\"openapi\":\"3.1.0\",\"info\":{\"title\":\"Dinger\",\"version\":\"" DG_VERSION "\","
    "\"description\":\"The web port is for anyone, and the admin port for operators and a studio's "
    "backend. Answers may gain "
    "keys.\"},\"servers\":[{\"url\":\"..\"}],\"paths\":{},\"webhooks\":{},"
    "\"components\":{\"schemas\":{},\"securitySchemes\":"
    "{\"adminToken\":{\"type\":\"http\",\"scheme\":\"bearer\"}}}}";
static const char admin_servers[] =
    "[{\"url\":\"{scheme}://{admin}\",\"variables\":{\"scheme\":{\"default\":\"http\"},"
    "\"admin\":{\"default\":\"127.0.0.1:7421\"}}}]";

static const struct dg_field node_parameter = {
    "node", "In a cluster, the prefix of the only node that is to answer.", DG_KIND_TEXT,
    .size = 3};
static const struct dg_field key_header = {
    "Idempotency-Key", "A repeat within a day gets the first answer and does nothing.",
    DG_KIND_TEXT, .size = 256, .min = 1};

static cJSON *parse(const char *text) {
    return must_have(cJSON_Parse(text));
}

static cJSON *object_in(cJSON *parent, const char *key) {
    cJSON *object = cJSON_GetObjectItem(parent, key);
    return object ? object : must_have(cJSON_AddObjectToObject(parent, key));
}

static void add_content(cJSON *parent, const char *type, cJSON *schema) {
    cJSON_AddItemToObject(object_in(object_in(parent, "content"), type), "schema", schema);
}

static cJSON *add_response(cJSON *operation, const char *status, const char *description) {
    cJSON *response = object_in(object_in(operation, "responses"), status);
    cJSON_AddStringToObject(response, "description", description);
    return response;
}

static void add_parameter(cJSON *list, const char *name, const char *place, bool is_required,
                          cJSON *schema) {
    cJSON *parameter = parse("{}");
    cJSON_AddStringToObject(parameter, "name", name);
    cJSON_AddStringToObject(parameter, "in", place);
    if (is_required) cJSON_AddTrueToObject(parameter, "required");
    cJSON_AddItemToObject(parameter, "description",
                          cJSON_DetachItemFromObject(schema, "description"));
    cJSON_AddItemToObject(parameter, "schema", schema);
    cJSON_AddItemToArray(list, parameter);
}

static void add_optional(cJSON *list, const char *place, const struct dg_field *field) {
    add_parameter(list, field->name, place, false, json_schema_of_field(field, NULL));
}

/* ---- Routes ---- */

static void add_parameters(cJSON *operation, const struct route *route) {
    cJSON *list = must_have(cJSON_AddArrayToObject(operation, "parameters"));
    const char *brace = strchr(route->path, '{');
    if (brace) {
        char name[PATH_BYTES];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(brace + 1, ".}"), brace + 1);
        add_parameter(list, name, "path", true, parse("{\"type\":\"string\"}"));
    }
    const struct dg_schema *query = route->shared_query ? route->shared_query : route->query;
    for (size_t i = 0; query && i < query->count; i++) {
        const struct dg_field *field = &query->fields[i];
        /* When the pages of all nodes are merged, their cursors become one string. */
        if (route->merge && strcmp(field->name, "after") == 0)
            add_parameter(list, field->name, "query", false, parse("{\"type\":\"string\"}"));
        else if (!(field->flags & DG_BINARY_ONLY))
            add_optional(list, "query", field);
    }
    if (route->ports == PORT_ADMIN) add_optional(list, "query", &node_parameter);
    if (strcmp(route->method, "POST") == 0) add_optional(list, "header", &key_header);
}

static void add_responses(cJSON *operation, const struct route *route,
                          struct json_components *components) {
    if (route->answer)
        add_content(add_response(operation, "200", "Success."), JSON,
                    json_schema_of(route->answer, components));
    else if (route->media_type)
        add_content(add_response(operation, "200", "Success."), route->media_type,
                    parse("{\"type\":\"string\"}"));
    else if (route->kind == ROUTE_STREAM)
        add_response(operation, "101", "The connection is a WebSocket.");
    cJSON *failure = add_response(operation, "default", "A failure.");
    if (route->kind != ROUTE_STREAM || !route->media_type)
        add_content(failure, JSON, json_schema_of(&failure_answer, components));
}

/* GET /admin/rooms/{room} becomes get_admin_rooms_room. */
static void add_operation_id(cJSON *operation, const char *method, const char *path) {
    char id[2 * PATH_BYTES];
    size_t length = (size_t)snprintf(id, sizeof id, "%s", method);
    for (; *path; path++)
        if (*path != '{' && *path != '}')
            id[length++] = isalnum((unsigned char)*path) ? *path : (char)'_';
    id[length] = '\0';
    cJSON_AddStringToObject(operation, "operationId", id);
}

static void add_route(cJSON *paths, const struct route *route, struct json_components *components) {
    char path[PATH_BYTES], method[8] = "";
    for (size_t i = 0; route->method[i]; i++)
        method[i] = (char)tolower((unsigned char)route->method[i]);
    const char *dots = strstr(route->path, "...");
    int length = dots ? (int)(dots - route->path) : PATH_BYTES;
    snprintf(path, sizeof path, "%.*s%s", length, route->path, dots ? "}" : "");

    cJSON *operation = object_in(object_in(paths, path), method);
    add_operation_id(operation, method, path);
    cJSON_AddStringToObject(operation, "summary", route->summary);
    cJSON *tags = must_have(cJSON_AddArrayToObject(operation, "tags"));
    if (route->ports & PORT_WEB) cJSON_AddItemToArray(tags, cJSON_CreateString("web"));
    if (route->ports & PORT_ADMIN) cJSON_AddItemToArray(tags, cJSON_CreateString("admin"));
    if (!(route->ports & PORT_WEB))
        cJSON_AddItemToObject(operation, "servers", parse(admin_servers));
    const char *security = route->ports == PORT_ADMIN ? "[{\"adminToken\":[]}]" : "[]";
    if (route->ports == (PORT_WEB | PORT_ADMIN)) security = "[{},{\"adminToken\":[]}]";
    cJSON_AddItemToObject(operation, "security", parse(security));
    add_parameters(operation, route);
    if (route->body)
        add_content(object_in(operation, "requestBody"), JSON, json_schema_of(route->body, NULL));
    add_responses(operation, route, components);
}

/* ---- Webhooks ---- */

static void add_webhook(cJSON *webhooks, enum webhook_type type,
                        struct json_components *components) {
    const char *name = webhook_type_names[type];
    cJSON *operation = object_in(object_in(webhooks, name), "post");
    cJSON_AddStringToObject(operation, "summary", "Sent at least once, as a Standard Webhook.");
    cJSON *list = must_have(cJSON_AddArrayToObject(operation, "parameters"));
    static const char *const headers[] = {"webhook-id", "webhook-timestamp", "webhook-signature"};
    for (size_t i = 0; i < DG_COUNT_OF(headers); i++)
        add_parameter(list, headers[i], "header", true, parse("{\"type\":\"string\"}"));

    cJSON *body = parse("{\"type\":\"object\",\"required\":[\"type\",\"timestamp\",\"data\"],"
                        "\"properties\":{\"type\":{\"type\":\"string\"},"
                        "\"timestamp\":{\"type\":\"string\",\"format\":\"date-time\"}}}");
    cJSON *properties = object_in(body, "properties");
    cJSON_AddStringToObject(object_in(properties, "type"), "const", name);
    cJSON_AddItemToObject(
        properties, "data",
        json_schema_of(type == WEBHOOK_ROOM_CLOSED ? &closed_room_schema : &summary_answer,
                       components));
    add_content(object_in(operation, "requestBody"), JSON, body);
    add_response(operation, "2XX", "It is delivered. After any other answer it is sent again.");
}

char *openapi_write(const struct route *table) {
    cJSON *document = parse(document_head);
    struct json_components components = {object_in(object_in(document, "components"), "schemas")};
    json_schema_add_events(&components);
    for (const struct route *route = table; route->path; route++)
        add_route(object_in(document, "paths"), route, &components);
    for (enum webhook_type type = 0; type < WEBHOOK_TYPE_COUNT; type++)
        add_webhook(object_in(document, "webhooks"), type, &components);
    char *json = must_have(cJSON_PrintUnformatted(document));
    cJSON_Delete(document);
    return json;
}
