/* Rate-limits log lines and writes them as text or JSON. */
#include "server/base/log.h"

#include "proto/json.h"
#include "proto/text.h"
#include "server/base/clock.h"

#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* A line fits in PIPE_BUF, so a pipe that has any space takes it whole. */
enum { MESSAGE_BYTES = 768, LINE_BYTES = 2048, EVENT_KINDS_MAX = 128 };

const char *const log_level_names[] = {"debug", "info", "warning", "error", NULL};
const char *const log_format_names[] = {"auto", "text", "json", NULL};

struct line_limit {
    const char *event;
    int64_t window;
    int32_t written;
    int64_t left_out;
};

struct entry {
    enum log_level level;
    const char *event;
    int64_t room_id, left_out;
    int32_t player_id;
    char time[48];
    char message[MESSAGE_BYTES];
};

static struct {
    bool is_open, as_json;
    enum log_level least;
    pthread_mutex_t lock;
    struct line_limit limits[EVENT_KINDS_MAX];
} logger = {.lock = PTHREAD_MUTEX_INITIALIZER};

void log_open(enum log_level least, enum log_format format) {
    logger.least = least;
    logger.as_json =
        format == LOG_FORMAT_AUTOMATIC ? !isatty(STDERR_FILENO) : format == LOG_FORMAT_JSON;
    logger.is_open = true;
}

/* Kinds beyond the table share its last limit. */
static struct line_limit *limit_of(const char *event) {
    struct line_limit *limit = logger.limits;
    while (limit->event && strcmp(limit->event, event) != 0 &&
           limit < &logger.limits[EVENT_KINDS_MAX - 1])
        limit++;
    if (!limit->event) limit->event = event;
    return limit;
}

static bool spend(struct line_limit *limit) {
    int64_t window = clock_read_ms(CLOCK_MONOTONIC) / LOG_WINDOW_MS;
    if (window != limit->window) limit->written = 0;
    limit->window = window;
    if (limit->written == LOG_LINES_PER_WINDOW) return false;
    limit->written++;
    return true;
}

static void stamp(struct entry *entry) {
    struct timespec now;
    struct tm utc;
    clock_gettime(CLOCK_REALTIME, &now);
    size_t length = strftime(entry->time, sizeof entry->time, "%FT%T", gmtime_r(&now.tv_sec, &utc));
    snprintf(entry->time + length, sizeof entry->time - length, ".%03ldZ", now.tv_nsec / 1000000);
}

static void put_count(struct dg_buffer *out, const char *key, int64_t count) {
    if (count == 0) return;
    if (logger.as_json) {
        dg_json_add_number(out, key, count);
        return;
    }
    char text[48];
    snprintf(text, sizeof text, " %s=%" PRId64, key, count);
    dg_put_text(out, text);
}

static void put_entry(struct dg_buffer *out, const struct entry *entry) {
    if (logger.as_json) {
        dg_put_byte(out, '{');
        dg_json_add_text(out, "time", entry->time);
        dg_json_add_text(out, "level", log_level_names[entry->level]);
        dg_json_add_text(out, "event", entry->event);
        dg_json_add_text(out, "message", entry->message);
    } else {
        char head[80];
        snprintf(head, sizeof head, "%s %-7s ", entry->time, log_level_names[entry->level]);
        dg_put_text(out, head);
        dg_put_text(out, entry->message);
    }
    put_count(out, "room", entry->room_id);
    put_count(out, "player", entry->player_id);
    put_count(out, "left_out", entry->left_out);
    dg_put_text(out, logger.as_json ? "}\n" : "\n");
}

/* Gives up rather than wait, so that a reader who stalls cannot stall the game. */
static bool write_entry(const struct entry *entry) {
    struct pollfd output = {.fd = STDERR_FILENO, .events = POLLOUT};
    if (poll(&output, 1, 0) != 1) return false;
    char line[LINE_BYTES];
    struct dg_buffer out = DG_BUFFER_ON(line);
    put_entry(&out, entry);
    return write(STDERR_FILENO, line, out.length) == (ssize_t)out.length;
}

void log_line(enum log_level level, const char *event, int64_t room_id, int32_t player_id,
              const char *format, ...) {
    if (!logger.is_open || level < logger.least) return;
    pthread_mutex_lock(&logger.lock);
    struct line_limit *limit = limit_of(event);
    bool written = false;
    if (spend(limit)) {
        struct entry entry = {level, event, room_id, limit->left_out, player_id};
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(entry.message, sizeof entry.message, format, arguments);
        va_end(arguments);
        dg_text_make_printable(entry.message);
        stamp(&entry);
        written = write_entry(&entry);
    }
    limit->left_out = written ? 0 : limit->left_out + 1;
    pthread_mutex_unlock(&logger.lock);
}
