/* Describes the settings to a person. */
#ifndef DG_SERVER_USAGE_H
#define DG_SERVER_USAGE_H

#include "server/config/config.h"

#include <stdio.h>

void usage_print_help(const struct config *defaults, FILE *out);
/* The table in docs/configuration.md. */
void usage_print_table(const struct config *defaults, FILE *out);

#endif
