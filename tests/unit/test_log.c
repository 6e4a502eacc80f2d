/* The log's forms and its limits, read back from a pipe. */
#include "server/base/log.h"

#include <cjson/cJSON.h>
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

static int pipe_ends[2], real_error_output;
static char captured[65536];

static void capture(void) {
    assert_int_equal(pipe(pipe_ends), 0);
    real_error_output = dup(STDERR_FILENO);
    dup2(pipe_ends[1], STDERR_FILENO);
}

static const char *release(void) {
    dup2(real_error_output, STDERR_FILENO);
    close(real_error_output);
    close(pipe_ends[1]);
    ssize_t length = read(pipe_ends[0], captured, sizeof captured - 1);
    close(pipe_ends[0]);
    captured[length > 0 ? length : 0] = '\0';
    return captured;
}

static int count_lines(const char *text) {
    int count = 0;
    for (; *text; text++) count += *text == '\n';
    return count;
}

static void a_pipe_gets_json_in_which_names_stay_text(void **state) {
    (void)state;
    capture();
    log_open(LOG_LEVEL_INFO, LOG_FORMAT_AUTOMATIC);
    log_line(LOG_LEVEL_DEBUG, "detail", 0, 0, "below the level");
    log_line(LOG_LEVEL_WARNING, "joined", 7, 2, "%s joined", "\"Ann\"\n\033[2J");
    assert_int_equal(count_lines(release()), 1);
    cJSON *line = cJSON_Parse(captured);
    assert_string_equal(cJSON_GetObjectItem(line, "message")->valuestring, "\"Ann\"??[2J joined");
    assert_string_equal(cJSON_GetObjectItem(line, "level")->valuestring, "warning");
    assert_int_equal(cJSON_GetObjectItem(line, "room")->valueint, 7);
    assert_int_equal(cJSON_GetObjectItem(line, "player")->valueint, 2);
    cJSON_Delete(line);
}

static void a_flood_of_one_event_does_not_silence_another(void **state) {
    (void)state;
    capture();
    log_open(LOG_LEVEL_INFO, LOG_FORMAT_TEXT);
    for (int i = 0; i < 1000; i++) log_line(LOG_LEVEL_INFO, "flood", 0, 0, "again");
    log_line(LOG_LEVEL_ERROR, "rare", 3, 0, "the disk failed");
    /* The flood may straddle two windows. */
    assert_in_range(count_lines(release()), LOG_LINES_PER_WINDOW + 1, 2 * LOG_LINES_PER_WINDOW + 1);
    assert_non_null(strstr(captured, "Z error   the disk failed room=3\n"));
}

static void a_stalled_reader_costs_lines_that_are_counted(void **state) {
    (void)state;
    capture();
    log_open(LOG_LEVEL_INFO, LOG_FORMAT_TEXT);
    size_t capacity = (size_t)fcntl(pipe_ends[1], F_SETPIPE_SZ, 4096);
    bool filled = write(pipe_ends[1], captured, capacity) == (ssize_t)capacity;
    for (int i = 0; i < 3; i++) log_line(LOG_LEVEL_INFO, "stalled", 0, 0, "lost");
    bool emptied = read(pipe_ends[0], captured, capacity) == (ssize_t)capacity;
    log_line(LOG_LEVEL_INFO, "stalled", 0, 0, "heard");
    assert_non_null(strstr(release(), "heard left_out=3\n"));
    assert_true(filled && emptied);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pipe_gets_json_in_which_names_stay_text),
        cmocka_unit_test(a_flood_of_one_event_does_not_silence_another),
        cmocka_unit_test(a_stalled_reader_costs_lines_that_are_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
