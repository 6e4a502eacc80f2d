/* The admin API's answers, for a person to read. */
#ifndef DG_CLI_ADMIN_REPORT_H
#define DG_CLI_ADMIN_REPORT_H

#include <cjson/cJSON.h>
#include <stdbool.h>
#include <stdio.h>

void report_rooms(const cJSON *answer);
void report_room(const cJSON *answer);
void report_nodes(const cJSON *answer);
/* Returns whether there were any. */
bool report_silent_nodes(const cJSON *answer, FILE *out);
void report_bans(const cJSON *answer);
/* Rates count from `earlier`, `seconds` ago; or if that is NULL, from the server's start. */
void report_status(const cJSON *status, const cJSON *earlier, double seconds);

#endif
