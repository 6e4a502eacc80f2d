/* The one description of every setting. The file's keys, flags, variables, --help and the manual's
 * table all come from it: the key `rooms_max` is `--rooms-max` and `DINGER_ROOMS_MAX`. */
#ifndef DG_SERVER_SETTINGS_H
#define DG_SERVER_SETTINGS_H

#include "server/config/config.h"

#include <stdio.h>

enum { SETTING_NAME_BYTES = 64 };

extern const struct dg_schema settings_schema; /* Of struct config. */

void settings_set_defaults(struct config *config);
void setting_flag(const struct dg_field *field, char flag[SETTING_NAME_BYTES]);
void setting_variable(const struct dg_field *field, char variable[SETTING_NAME_BYTES]);
void settings_print_help(const struct config *defaults, FILE *out);
/* The table in docs/configuration.md. */
void settings_print_table(const struct config *defaults, FILE *out);

#endif
