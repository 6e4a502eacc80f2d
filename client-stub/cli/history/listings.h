/* How history is printed, whether it came from a data folder or from a server. */
#ifndef DG_CLI_HISTORY_LISTINGS_H
#define DG_CLI_HISTORY_LISTINGS_H

#include "server/store/reader.h"

/* In local time, and 16 columns wide. */
void listings_print_time(int64_t unix_ms);
void listings_print_boards(const struct boards *boards);

#endif
