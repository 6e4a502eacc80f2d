/* The admin API's answers, for a person to read. */
#ifndef DG_CLI_ADMIN_REPORT_H
#define DG_CLI_ADMIN_REPORT_H

#include <cjson/cJSON.h>

void report_rooms(const cJSON *answer);
void report_room(const cJSON *answer);
void report_bans(const cJSON *answer);
/* Rates count from `earlier`, `seconds` ago; or if that is NULL, from the server's start. */
void report_status(const cJSON *status, const cJSON *earlier, double seconds);

#endif
