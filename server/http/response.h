/* Builds the JSON of an answer or a failure, and gives it to a reply. */
#ifndef DG_SERVER_RESPONSE_H
#define DG_SERVER_RESPONSE_H

#include "server/http/api.h"

/* Starts an answer's JSON object. response_send closes it, sends it and frees the buffer. */
struct dg_buffer response_begin(void);
void response_send(struct api_reply reply, struct dg_buffer *out);
void response_put_bool(struct dg_buffer *out, const char *key, bool value);
void response_open_list(struct dg_buffer *out, const char *key);
/* Opens an object in a list. */
void response_open_item(struct dg_buffer *out);
/* Answers {"ok": true}. */
void response_send_ok(struct api_reply reply);

void api_fail(struct api_reply reply, unsigned status, const char *code, const char *message);
/* Fails with the code's own status, and with its own text if `message` is NULL or empty. */
void response_refuse(struct api_reply reply, enum dg_error code, const char *message);
unsigned api_status_of(enum dg_error code);

#endif
