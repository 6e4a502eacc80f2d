/* Where webhooks go, and one signed request to it, as the Standard Webhooks specification has it.
 */
#ifndef DG_SERVER_WEBHOOK_ENDPOINT_H
#define DG_SERVER_WEBHOOK_ENDPOINT_H

#include "proto/problem.h"

#include <stddef.h>
#include <stdint.h>

enum { ENDPOINT_URL_BYTES = 2049, ENDPOINT_KEY_BYTES_MIN = 24, ENDPOINT_KEY_BYTES_MAX = 64 };

struct endpoint {
    char url[ENDPOINT_URL_BYTES]; /* May hold a password or a token: never log it. */
    uint8_t key[ENDPOINT_KEY_BYTES_MAX];
    size_t key_length;
};

/* Neither quotes its input in the problem. A secret is `whsec_` and base64. */
bool endpoint_check_url(const char *url, struct dg_problem *problem);
bool endpoint_take_secret(struct endpoint *endpoint, const char *secret,
                          struct dg_problem *problem);

struct endpoint_request {
    void *curl; /* An easy handle, for the caller to run. */
    struct curl_slist *headers;
};

/* Copies all that it is given. The signature holds the time, so send the request at once. */
struct endpoint_request endpoint_request_create(const struct endpoint *endpoint, const char *id,
                                                const char *body);
void endpoint_request_destroy(struct endpoint_request *request);

#endif
