#include "client-stub/cli/admin/remote.h"

#include "client-stub/cli/terminal.h"
#include "proto/schema.h"
#include "proto/text.h"
#include "server/base/codes.h"
#include "server/base/memory.h"
#include "server/base/paths.h"

#include <curl/curl.h>
#include <string.h>
#include <sys/stat.h>

enum { PATIENCE_S = 15, ANSWER_BYTES_MAX = 64 << 20, POST_TRIES = 3 };

static bool is_this_machine(const char *url) {
    static const char *const prefixes[] = {
        "http://127.0.0.1:", "http://localhost:", "http://[::1]:"};
    for (size_t i = 0; i < DG_COUNT_OF(prefixes); i++)
        if (strncmp(url, prefixes[i], strlen(prefixes[i])) == 0) return !strchr(url, '@');
    return false;
}

static bool find_address(struct remote *remote, struct dg_problem *problem) {
    struct server_info info;
    char folder[PATH_MAX];
    if (!remote->address && (!paths_find_folder(remote->folder, folder, problem) ||
                             !paths_read_server_info(folder, &info, problem))) {
        if (remote->folder) return false;
        return dg_problem_set(problem, "%s; name its folder with --data, as a user who may read it",
                              problem->text);
    }
    const char *address = remote->address ? remote->address : info.admin;
    snprintf(remote->base_url, sizeof remote->base_url, "%s%s",
             strstr(address, "://") ? "" : "http://", address);
    char *last = remote->base_url + strlen(remote->base_url) - 1;
    if (*last == '/') *last = '\0';
    return true;
}

/* The local server's token is never sent to another machine unasked. */
static bool find_token(const struct remote *remote, char token[PATHS_SECRET_BYTES],
                       struct dg_problem *problem) {
    if (remote->token_file) return paths_read_secret(remote->token_file, token, problem);
    const char *text = getenv("DINGER_ADMIN_TOKEN");
    if (text && text[0])
        return paths_take_secret(text, strlen(text), token, problem) ||
               dg_problem_in_source(problem, "DINGER_ADMIN_TOKEN");
    if (remote->address && !remote->folder && !is_this_machine(remote->base_url))
        return dg_problem_set(problem, "that server needs --token-file or DINGER_ADMIN_TOKEN");
    char folder[PATH_MAX], path[PATH_MAX];
    return paths_find_folder(remote->folder, folder, problem) &&
           paths_join(folder, PATHS_ADMIN_TOKEN, path, problem) &&
           (paths_read_secret(path, token, problem) ||
            dg_problem_set(problem, "%s; give the token with --token-file", problem->text));
}

void remote_open(struct remote *remote) {
    struct dg_problem problem;
    char token[PATHS_SECRET_BYTES];
    if (!find_address(remote, &problem)) terminal_exit(EXIT_FAILURE, "%s", problem.text);
    if (!find_token(remote, token, &problem)) terminal_exit(EXIT_USAGE, "%s", problem.text);
    CURL *curl = remote->curl = must_have(curl_easy_init());
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, token);
    /* A proxy from the environment would be handed the token. */
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    /* An account's id, which goes into a path, may be "..". */
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)PATIENCE_S);
    curl_easy_setopt(curl, CURLOPT_MAXFILESIZE, (long)ANSWER_BYTES_MAX);
}

bool remote_refresh(struct remote *remote, struct dg_problem *problem) {
    if (!find_address(remote, problem)) return false;
    /* A pipe can be read only once. */
    char token[PATHS_SECRET_BYTES];
    struct stat file;
    bool is_pipe =
        remote->token_file && stat(remote->token_file, &file) == 0 && !S_ISREG(file.st_mode);
    if (is_pipe) return true;
    if (!find_token(remote, token, problem)) return false;
    curl_easy_setopt(remote->curl, CURLOPT_XOAUTH2_BEARER, token);
    return true;
}

void remote_close(struct remote *remote) {
    cJSON_Delete(remote->parameters);
    curl_easy_cleanup(remote->curl);
}

/* NULL unless the answer is a success. `status` is 0 if there was none. */
static cJSON *perform(struct remote *remote, long *status, struct dg_problem *problem) {
    char *text;
    size_t length;
    FILE *sink = must_have(open_memstream(&text, &length));
    curl_easy_setopt(remote->curl, CURLOPT_WRITEDATA, sink);
    CURLcode outcome = curl_easy_perform(remote->curl);
    fclose(sink);
    cJSON *answer = cJSON_ParseWithLength(text, length);
    free(text);
    *status = 0;
    if (outcome == CURLE_OK && answer)
        curl_easy_getinfo(remote->curl, CURLINFO_RESPONSE_CODE, status);
    if (*status == 200) return answer;
    remote->lacks_broker = strcmp(remote_text(answer, "code"), "broker_unavailable") == 0;
    if (outcome != CURLE_OK)
        dg_problem_set(problem, "%s: %s", remote->base_url, curl_easy_strerror(outcome));
    else if (!answer)
        dg_problem_set(problem, "%s is not a Dinger admin port", remote->base_url);
    else if (*status == 401)
        dg_problem_set(problem, "the server does not accept this admin token");
    else
        dg_problem_set(problem, "%s", remote_text(answer, "message"));
    cJSON_Delete(answer);
    return NULL;
}

static void put_escaped(const char *text, FILE *out) {
    char *escaped = must_have(curl_easy_escape(NULL, text, 0));
    fputs(escaped, out);
    curl_free(escaped);
}

void remote_add_parameter(struct remote *remote, const char *name, const char *value) {
    if (!remote->parameters) remote->parameters = must_have(cJSON_CreateObject());
    if (value) cJSON_AddStringToObject(remote->parameters, name, value);
}

static void set_url(struct remote *remote, const char *path, const char *text) {
    char *url;
    size_t length;
    FILE *out = must_have(open_memstream(&url, &length));
    const char *slot = strstr(path, "%s");
    fprintf(out, "%s%.*s", remote->base_url, (int)strcspn(path, "%"), path);
    if (slot) {
        put_escaped(text, out);
        fputs(slot + strlen("%s"), out);
    }
    char separator = strchr(path, '?') ? '&' : '?';
    const cJSON *parameter;
    cJSON_ArrayForEach(parameter, remote->parameters) {
        fprintf(out, "%c%s=", separator, parameter->string);
        put_escaped(parameter->valuestring, out);
        separator = '&';
    }
    if (remote->node) {
        fprintf(out, "%cnode=", separator);
        put_escaped(remote->node, out);
    }
    fclose(out);
    curl_easy_setopt(remote->curl, CURLOPT_URL, url);
    free(url);
}

static struct curl_slist *draw_key_header(void) {
    char header[64] = "Idempotency-Key: ";
    code_draw(header + strlen(header), 32);
    return must_have(curl_slist_append(NULL, header));
}

/* A POST has a key, so it is safe to send again if its answer was lost. */
static cJSON *try_to_ask(struct remote *remote, const char *method, const char *path,
                         const char *text, const cJSON *body, long *status,
                         struct dg_problem *problem) {
    set_url(remote, path, text);
    curl_easy_setopt(remote->curl, CURLOPT_HTTPGET, 1L);
    curl_easy_setopt(remote->curl, CURLOPT_CUSTOMREQUEST, method);
    char *json = body ? must_have(cJSON_PrintUnformatted(body)) : NULL;
    if (json) curl_easy_setopt(remote->curl, CURLOPT_COPYPOSTFIELDS, json);
    free(json);
    struct curl_slist *key = strcmp(method, "POST") == 0 ? draw_key_header() : NULL;
    curl_easy_setopt(remote->curl, CURLOPT_HTTPHEADER, key);
    cJSON *answer = perform(remote, status, problem);
    for (int tries = 1; key && *status == 0 && tries < POST_TRIES; tries++)
        answer = perform(remote, status, problem);
    curl_easy_setopt(remote->curl, CURLOPT_HTTPHEADER, NULL);
    curl_slist_free_all(key);
    return answer;
}

/* Without the broker, nodes cannot agree on which one has a key, and do nothing. So the request is
 * made again, to this node alone. */
cJSON *remote_ask(struct remote *remote, const char *method, const char *path, const char *text,
                  cJSON *body) {
    long status;
    struct dg_problem problem;
    cJSON *answer = try_to_ask(remote, method, path, text, body, &status, &problem), *node;
    if (!answer && remote->lacks_broker && !remote->node &&
        (node = remote_try_get(remote, "/admin/status", &problem))) {
        remote->node = remote_text(node, "node");
        answer = try_to_ask(remote, method, path, text, body, &status, &problem);
        remote->node = NULL;
        cJSON_Delete(node);
    }
    cJSON_Delete(body);
    if (!answer) terminal_exit(status == 400 ? EXIT_USAGE : EXIT_FAILURE, "%s", problem.text);
    return answer;
}

cJSON *remote_try_get(struct remote *remote, const char *path, struct dg_problem *problem) {
    long status;
    return try_to_ask(remote, "GET", path, NULL, NULL, &status, problem);
}

double remote_number(const cJSON *object, const char *key) {
    const cJSON *member = cJSON_GetObjectItem(object, key);
    return cJSON_IsNumber(member) ? member->valuedouble : 0;
}

const char *remote_text(const cJSON *object, const char *key) {
    char *text = cJSON_GetStringValue(cJSON_GetObjectItem(object, key));
    if (text) dg_text_make_printable(text);
    return text ? text : "";
}
