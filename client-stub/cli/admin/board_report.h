/* The admin API's boards and accounts, for a person to read. */
#ifndef DG_CLI_ADMIN_BOARD_REPORT_H
#define DG_CLI_ADMIN_BOARD_REPORT_H

#include <cjson/cJSON.h>

void report_boards(const cJSON *answer);
void report_account(const cJSON *answer);
void report_perfects(const cJSON *answer);

#endif
