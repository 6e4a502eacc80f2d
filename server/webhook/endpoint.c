#include "server/webhook/endpoint.h"

#include "server/base/memory.h"

#include <curl/curl.h>
#include <sodium.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#define SECRET_PREFIX "whsec_"

enum { TIMEOUT_S = 15, HEADER_BYTES = 160, BASE64 = sodium_base64_VARIANT_ORIGINAL };

bool endpoint_check_url(const char *url, struct dg_problem *problem) {
    if (strncasecmp(url, "http://", 7) != 0 && strncasecmp(url, "https://", 8) != 0)
        return dg_problem_set(problem, "must begin with http:// or https://");
    CURLU *parsed = must_have(curl_url());
    CURLUcode code = curl_url_set(parsed, CURLUPART_URL, url, 0);
    curl_url_cleanup(parsed);
    return code == CURLUE_OK ||
           dg_problem_set(problem, "is not a URL: %s", curl_url_strerror(code));
}

bool endpoint_take_secret(struct endpoint *endpoint, const char *secret,
                          struct dg_problem *problem) {
    size_t skipped = strlen(SECRET_PREFIX);
    if (strncmp(secret, SECRET_PREFIX, skipped) == 0 &&
        sodium_base642bin(endpoint->key, sizeof endpoint->key, secret + skipped,
                          strlen(secret + skipped), NULL, &endpoint->key_length, NULL,
                          BASE64) == 0 &&
        endpoint->key_length >= ENDPOINT_KEY_BYTES_MIN)
        return true;
    return dg_problem_set(problem,
                          "must hold " SECRET_PREFIX " and then %d to %d bytes in base64, as from "
                          "`echo whsec_$(openssl rand -base64 32)`",
                          ENDPOINT_KEY_BYTES_MIN, ENDPOINT_KEY_BYTES_MAX);
}

static struct curl_slist *add_header(struct curl_slist *headers, const char *name,
                                     const char *value) {
    char line[HEADER_BYTES];
    snprintf(line, sizeof line, "%s%s", name, value);
    return must_have(curl_slist_append(headers, line));
}

static struct curl_slist *signed_headers(const struct endpoint *endpoint, const char *id,
                                         const char *body) {
    uint8_t mac[crypto_auth_hmacsha256_BYTES];
    char now_s[24], signature[sodium_base64_ENCODED_LEN(sizeof mac, BASE64)];
    snprintf(now_s, sizeof now_s, "%lld", (long long)time(NULL));
    crypto_auth_hmacsha256_state state;
    crypto_auth_hmacsha256_init(&state, endpoint->key, endpoint->key_length);
    for (const char *const *part = (const char *[]){id, ".", now_s, ".", body, NULL}; *part; part++)
        crypto_auth_hmacsha256_update(&state, (const uint8_t *)*part, strlen(*part));
    crypto_auth_hmacsha256_final(&state, mac);
    sodium_bin2base64(signature, sizeof signature, mac, sizeof mac, BASE64);

    struct curl_slist *headers = add_header(NULL, "Content-Type: ", "application/json");
    headers = add_header(headers, "webhook-id: ", id);
    headers = add_header(headers, "webhook-timestamp: ", now_s);
    return add_header(headers, "webhook-signature: v1,", signature);
}

static size_t discard(const char *bytes, size_t size, size_t count, void *context) {
    (void)bytes, (void)context;
    return size * count;
}

/* libcurl follows no redirect unless it is told to. */
struct endpoint_request endpoint_request_create(const struct endpoint *endpoint, const char *id,
                                                const char *body) {
    CURL *curl = must_have(curl_easy_init());
    struct curl_slist *headers = signed_headers(endpoint, id, body);
    curl_easy_setopt(curl, CURLOPT_URL, endpoint->url);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_COPYPOSTFIELDS, body);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "dingerd/" DG_VERSION);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)TIMEOUT_S);
    /* A proxy that the environment names for other programs must not see players' accounts. */
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    /* Otherwise a timeout or a stop would wait for a name server that does not answer. */
    curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L);
    return (struct endpoint_request){curl, headers};
}

void endpoint_request_destroy(struct endpoint_request *request) {
    curl_easy_cleanup(request->curl);
    curl_slist_free_all(request->headers);
    *request = (struct endpoint_request){0};
}
