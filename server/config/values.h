/* The forms that a setting's value can take, beyond numbers and names. They can only be read. */
#ifndef DG_SERVER_VALUES_H
#define DG_SERVER_VALUES_H

#include "proto/schema.h"

extern const struct dg_custom_codec value_endpoint;           /* struct config_endpoint */
extern const struct dg_custom_codec value_host_port;          /* char[DG_ADDRESS_BYTES] */
extern const struct dg_custom_codec value_web_url;            /* char[DG_URL_BYTES] */
extern const struct dg_custom_codec value_nats_url;           /* char[CONFIG_NATS_URL_BYTES] */
extern const struct dg_custom_codec value_file, value_folder; /* char[PATH_MAX] */

/* These take a list, or one item. */
extern const struct dg_custom_codec value_files;   /* struct config_paths */
extern const struct dg_custom_codec value_ranges;  /* struct config_ranges */
extern const struct dg_custom_codec value_origins; /* struct config_origins */

bool value_is_list(const struct dg_field *field);

#endif
