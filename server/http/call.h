/* What the API's handlers share: their table's form, and reading and answering a call. */
#ifndef DG_SERVER_API_CALL_H
#define DG_SERVER_API_CALL_H

#include "server/http/api.h"

struct call {
    struct api *api;
    const struct api_request *request;
    struct api_reply reply;
    char name[DG_TYPED_CODE_BYTES]; /* What the route's * stood for. */
};

/* A list of these ends with {0}. */
struct route {
    const char *method, *path;
    void (*answer)(const struct call *call);
    const struct dg_schema *costly_query; /* See api_costly_query. */
};
extern const struct route public_routes[], admin_routes[];
/* A * in the pattern stands for one segment, which goes into `name`. */
bool route_matches(const char *pattern, const char *path, char name[DG_TYPED_CODE_BYTES]);

/* On false, each has answered the call with what was wrong. */
bool call_read_query(const struct call *call, const struct dg_schema *schema, void *value);
bool call_read_body(const struct call *call, const struct dg_schema *schema, void *value);

/* Starts an answer's JSON object; call_send closes and sends it. */
struct dg_buffer call_begin(void);
void call_send(struct api_reply reply, struct dg_buffer *out);
void call_put_text(struct dg_buffer *out, const char *key, const char *text);
void call_put_number(struct dg_buffer *out, const char *key, int64_t number);
void call_put_bool(struct dg_buffer *out, const char *key, bool value);
void call_open_list(struct dg_buffer *out, const char *key);
/* Opens an object in a list. */
void call_open_item(struct dg_buffer *out);

void call_refuse(struct api_reply reply, enum dg_error code, const char *message);

struct history_query;
void call_ask_history(const struct call *call, struct history_query *query);

#endif
