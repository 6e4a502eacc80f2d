#include "server/http/request.h"

#include "server/base/memory.h"

#include <cjson/cJSON.h>
#include <string.h>

struct api_request request_copy(const struct api_request *request) {
    struct api_request copy = *request;
    copy.method = must_have(strdup(request->method));
    copy.path = must_have(strdup(request->path));
    copy.query =
        must_have(request->query ? cJSON_Duplicate(request->query, true) : cJSON_CreateObject());
    if (request->key) copy.key = must_have(strdup(request->key));
    char *body = must_allocate(request->body_length + 1);
    if (request->body_length) memcpy(body, request->body, request->body_length);
    copy.body = body;
    return copy;
}

void request_free(struct api_request *copy) {
    free((void *)copy->method);
    free((void *)copy->path);
    cJSON_Delete((cJSON *)copy->query);
    free((void *)copy->key);
    free((void *)copy->body);
}
