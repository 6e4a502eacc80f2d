/* The operator's log, on standard error. Silent until it is opened. Never give it a secret. */
#ifndef DG_SERVER_LOG_H
#define DG_SERVER_LOG_H

#include <stdint.h>

enum log_level { LOG_LEVEL_DEBUG, LOG_LEVEL_INFO, LOG_LEVEL_WARNING, LOG_LEVEL_ERROR };
/* Automatic is text on a terminal and JSON Lines otherwise. */
enum log_format { LOG_FORMAT_AUTOMATIC, LOG_FORMAT_TEXT, LOG_FORMAT_JSON };

/* Each kind of event may write this many lines. The next line written counts those left out. */
enum { LOG_LINES_PER_WINDOW = 50, LOG_WINDOW_MS = 5000 };

extern const char *const log_level_names[], *const log_format_names[]; /* NULL-terminated. */

/* Call before starting any thread. */
void log_open(enum log_level least, enum log_format format);

/* `event` is a constant such as "room_created", by which lines are rate-limited. An id of 0 is left
 * out. Any thread may call it. */
void log_line(enum log_level level, const char *event, int64_t room_id, int32_t player_id,
              const char *format, ...) __attribute__((format(printf, 5, 6)));

#endif
