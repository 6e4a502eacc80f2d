/* Reads the values that people type: addresses, URLs and paths, and any field from bare text. */
#ifndef DG_SERVER_VALUES_H
#define DG_SERVER_VALUES_H

#include "proto/schema.h"
#include "server/base/address.h"

extern const struct dg_custom_codec value_endpoint;           /* struct config_endpoint */
extern const struct dg_custom_codec value_host_port;          /* char[DG_ADDRESS_BYTES] */
extern const struct dg_custom_codec value_web_url;            /* char[DG_URL_BYTES] */
extern const struct dg_custom_codec value_nats_url;           /* char[CONFIG_NATS_URL_BYTES] */
extern const struct dg_custom_codec value_webhook_url;        /* char[ENDPOINT_URL_BYTES] */
extern const struct dg_custom_codec value_file, value_folder; /* char[PATH_MAX] */

/* These take a list, or one item. */
extern const struct dg_custom_codec value_files;   /* struct config_paths */
extern const struct dg_custom_codec value_ranges;  /* struct config_ranges */
extern const struct dg_custom_codec value_origins; /* struct config_origins */

bool value_is_list(const struct dg_field *field);
bool value_parse_range(const char *text, struct ip_range *range, struct dg_problem *problem);

/* Sets one field of `parent` from JSON. The problem does not name the field. */
bool value_read_json(const struct dg_field *field, void *parent, const struct cJSON *json,
                     struct dg_problem *problem);
/* The same, from the text of a flag, a variable or a URL's parameter. */
bool value_read_text(const struct dg_field *field, void *parent, const char *text,
                     struct dg_problem *problem);

#endif
