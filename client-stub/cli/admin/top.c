/* `dinger top`: a server's figures and rooms, refreshed in place. */
#include "client-stub/cli/admin/remote.h"
#include "client-stub/cli/admin/report.h"
#include "client-stub/cli/commands.h"
#include "client-stub/cli/terminal.h"

#include <stdlib.h>
#include <uv.h>

enum { ROWS_ABOVE_ROOMS = 16 };

#define CLEAR_SCREEN "\033[H\033[J"

/* A cluster's nodes, or else as many rooms as fit. */
static cJSON *fetch_list(struct remote *remote, const cJSON *status, struct dg_problem *problem) {
    if (!remote->node && cJSON_HasObjectItem(status, "cluster_nodes"))
        return remote_try_get(remote, "/admin/nodes", problem);
    int rows = terminal_rows() - ROWS_ABOVE_ROOMS;
    char path[64];
    snprintf(path, sizeof path, "/admin/rooms?limit=%d", rows < 1 ? 1 : rows > 200 ? 200 : rows);
    return remote_try_get(remote, path, problem);
}

struct sample {
    cJSON *status;
    uint64_t read_ns;
};

/* Counters begin again with the server. */
static bool is_same_run(const cJSON *earlier, const cJSON *status) {
    return remote_number(earlier, "start_time_seconds") ==
           remote_number(status, "start_time_seconds");
}

/* Takes over `status`, which was read just now. */
static bool report(struct remote *remote, cJSON *status, struct sample *last, const char *heading,
                   struct dg_problem *problem) {
    uint64_t now_ns = uv_hrtime();
    cJSON *list = status ? fetch_list(remote, status, problem) : NULL;
    if (!list) {
        cJSON_Delete(status);
        return false;
    }
    fputs(heading, stdout);
    report_status(status, is_same_run(last->status, status) ? last->status : NULL,
                  (double)(now_ns - last->read_ns) / 1e9);
    putchar('\n');
    if (cJSON_HasObjectItem(list, "nodes"))
        report_nodes(list);
    else
        report_rooms(list);
    report_silent_nodes(list, stdout);
    cJSON_Delete(list);
    cJSON_Delete(last->status);
    *last = (struct sample){status, now_ns};
    return true;
}

int top_command(int argc, char **argv) {
    struct remote remote = {0};
    int32_t every_ms = 1000, count = 0;
    const struct option_spec options[] = {
        REMOTE_OPTIONS(remote),
        {"--every-ms", "N", "time between reports", .integer = &every_ms, .min = 50,
         .max = 3600000},
        {"--count", "N", "stop after this many reports", .integer = &count, .min = 1, .max = 1e9},
        {0},
    };
    const char *about =
        "Shows a running server's figures and oldest rooms, or its cluster's nodes, until\n"
        "Ctrl-C. In a pipe it prints one report. The first report's rates count from the\n"
        "server's start.";
    options_parse("top [options]", about, options, argc, argv);
    bool is_live = terminal_is_live(stdout);
    if (!is_live && count == 0) count = 1;
    /* A whole report at a time, so that the screen does not flicker. */
    setvbuf(stdout, NULL, _IOFBF, BUFSIZ);

    remote_open(&remote);
    struct sample last = {0};
    bool is_answering = true;
    for (int64_t shown = 0; count == 0 || shown < count; shown++) {
        if (shown) uv_sleep((unsigned)every_ms);
        struct dg_problem problem;
        cJSON *status = NULL;
        /* Only a server that has answered once is waited for. */
        if (!shown)
            status = remote_ask(&remote, "GET", "/admin/status", NULL, NULL);
        else if (remote_refresh(&remote, &problem))
            status = remote_try_get(&remote, "/admin/status", &problem);
        const char *heading = is_live ? CLEAR_SCREEN : shown ? "\n" : "";
        is_answering = report(&remote, status, &last, heading, &problem);
        if (!is_answering) printf("%sWaiting for the server: %s\n", heading, problem.text);
        fflush(stdout);
    }
    cJSON_Delete(last.status);
    remote_close(&remote);
    return is_answering ? EXIT_SUCCESS : EXIT_FAILURE;
}
