#include "client-stub/cli/admin/report.h"

#include "client-stub/cli/admin/remote.h"
#include "client-stub/cli/terminal.h"
#include "proto/text.h"

#include <math.h>
#include <time.h>

static bool is_set(const cJSON *object, const char *key) {
    return cJSON_IsTrue(cJSON_GetObjectItem(object, key));
}

static void print_heading(const char *text) {
    printf("%s%s%s\n", terminal_style(STYLE_BOLD), text, terminal_style(STYLE_PLAIN));
}

static const char *access_of(const cJSON *room) {
    return is_set(room, "load") ? "load" : is_set(room, "public") ? "public" : "private";
}

void report_rooms(const cJSON *answer) {
    const cJSON *rooms = cJSON_GetObjectItem(answer, "rooms"), *room;
    if (cJSON_GetArraySize(rooms) == 0) {
        puts("No rooms are open.");
        return;
    }
    print_heading("ROOM       GAME     PHASE    ACCESS   SEATS  WATCHING   SCORE  PARK");
    cJSON_ArrayForEach(room, rooms) {
        printf("%-10s %-8s %-8s %-8s %2.0f/%-2.0f  %8.0f %7.0f  %s\n", remote_text(room, "id"),
               remote_text(room, "game"), remote_text(room, "phase"), access_of(room),
               remote_number(room, "players"), remote_number(room, "seats"),
               remote_number(room, "audience"), remote_number(room, "team_score"),
               remote_text(room, "park"));
    }
}

static void print_players(const cJSON *match, const cJSON *connections) {
    print_heading("\nPLAYER   SCORE  ADDRESS                 NAME");
    const cJSON *player, *connection = connections ? connections->child : NULL;
    cJSON_ArrayForEach(player, cJSON_GetObjectItem(match, "players")) {
        const char *address = remote_text(connection, "address");
        const char *account = remote_text(connection, "account");
        printf("%6.0f %7.0f  %-23s %s", remote_number(player, "id"), remote_number(player, "score"),
               address[0] ? address : "(away)", remote_text(player, "name"));
        if (remote_number(player, "namesake") > 0)
            printf(" (%.0f)", remote_number(player, "namesake"));
        printf("%s%s%s%s\n",
               remote_number(player, "id") == remote_number(match, "host") ? " (host)" : "",
               is_set(player, "idle") ? " (idle)" : "", account[0] ? ", account " : "", account);
        if (connection) connection = connection->next;
    }
}

void report_room(const cJSON *answer) {
    printf("room   %s: %s in %s, %s%s\ncode   %s\nwatch  %s\n", remote_text(answer, "id"),
           remote_text(answer, "game"), remote_text(answer, "park"), access_of(answer),
           is_set(answer, "locked") ? ", locked" : "", remote_text(answer, "code"),
           remote_text(answer, "watch_url"));
    if (remote_text(answer, "tag")[0]) printf("tag    %s\n", remote_text(answer, "tag"));
    const cJSON *match = cJSON_GetObjectItem(answer, "match");
    if (!match) return;
    printf("state  %s: score %.0f, outs %.0f, turns %.0f, %.0f watching\n",
           remote_text(match, "phase"), remote_number(match, "team_score"),
           remote_number(match, "outs"), remote_number(match, "turns"),
           remote_number(answer, "audience"));
    if (remote_text(match, "match")[0]) printf("match  %s\n", remote_text(match, "match"));
    print_players(match, cJSON_GetObjectItem(answer, "connections"));
}

bool report_silent_nodes(const cJSON *answer, FILE *out) {
    const cJSON *nodes = cJSON_GetObjectItem(answer, "silent"), *node;
    if (cJSON_GetArraySize(nodes) == 0) return false;
    fflush(stdout);
    fputs("These nodes did not answer:", out);
    cJSON_ArrayForEach(node, nodes) {
        if (!cJSON_IsString(node)) continue;
        dg_text_make_printable(node->valuestring);
        fprintf(out, " %s", node->valuestring);
    }
    fputc('\n', out);
    return true;
}

static void print_alarms(const cJSON *status) {
    static const char *const alarms[][2] = {{"draining", "draining"},
                                            {"storage_failing", "storage is failing"},
                                            {"storage_low", "the disk is nearly full"},
                                            {"cluster_stale_seconds", "its history is behind"},
                                            {"reload_failed", "the last reload failed"}};
    for (size_t i = 0; i < sizeof alarms / sizeof *alarms; i++)
        if (remote_number(status, alarms[i][0]) != 0)
            printf(", %s%s%s", terminal_style(STYLE_RED), alarms[i][1],
                   terminal_style(STYLE_PLAIN));
    if (cJSON_HasObjectItem(status, "cluster_connected") &&
        remote_number(status, "cluster_connected") == 0)
        printf(", %sno broker%s", terminal_style(STYLE_RED), terminal_style(STYLE_PLAIN));
    putchar('\n');
}

void report_nodes(const cJSON *answer) {
    print_heading("NODE   ROOMS  PLAYING  PLAYERS  SPECTATORS  VERSION");
    const cJSON *node;
    cJSON_ArrayForEach(node, cJSON_GetObjectItem(answer, "nodes")) {
        printf("%-4s %7.0f %8.0f %8.0f %11.0f  %s", remote_text(node, "node"),
               remote_number(node, "rooms"), remote_number(node, "matches_running"),
               remote_number(node, "players"), remote_number(node, "spectators"),
               remote_text(node, "version"));
        print_alarms(node);
    }
}

static void print_date(double unix_s) {
    time_t time = (time_t)fmax(0, fmin(unix_s, 1e11));
    struct tm utc;
    char date[32];
    strftime(date, sizeof date, "%F %R", gmtime_r(&time, &utc));
    printf("%-18s", unix_s > 0 ? date : "-");
}

void report_bans(const cJSON *answer) {
    const cJSON *bans = cJSON_GetObjectItem(answer, "bans"), *ban;
    if (cJSON_GetArraySize(bans) == 0) {
        puts("No address is banned, and no account.");
        return;
    }
    print_heading("ADDRESS OR ACCOUNT        SINCE (UTC)       UNTIL (UTC)       REASON");
    cJSON_ArrayForEach(ban, bans) {
        const char *address = remote_text(ban, "address"), *account = remote_text(ban, "account");
        if (*address)
            printf("%-25s ", address);
        else if (*account)
            printf("account %-17s ", account);
        else
            printf("erased %-18.16s ", remote_text(ban, "digest"));
        print_date(remote_number(ban, "since_s"));
        print_date(remote_number(ban, "until_s"));
        puts(remote_text(ban, "reason"));
    }
}

static void print_state(const cJSON *status, int64_t up_s) {
    printf("dingerd %s, node %s, up %dd %02d:%02d:%02d", remote_text(status, "version"),
           remote_text(status, "node"), (int)(up_s / 86400), (int)(up_s / 3600 % 24),
           (int)(up_s / 60 % 60), (int)(up_s % 60));
    print_alarms(status);
}

static void print_counts(const char *title, const cJSON *counts) {
    printf("%-10s%s", title, cJSON_GetArraySize(counts) ? "" : "none");
    const cJSON *count;
    cJSON_ArrayForEach(count, counts) {
        if (!count->string) continue;
        dg_text_make_printable(count->string);
        printf("%.0f %s%s", count->valuedouble, count->string, count->next ? ", " : "");
    }
    putchar('\n');
}

static void print_latency(const char *title, const cJSON *latency) {
    printf("%-14s %8.2f %8.2f %8.2f\n", title, remote_number(latency, "p50_us") / 1000,
           remote_number(latency, "p99_us") / 1000, remote_number(latency, "max_us") / 1000);
}

static double growth(const cJSON *status, const cJSON *earlier, const char *key) {
    return fmax(0, remote_number(status, key) - remote_number(earlier, key));
}

void report_status(const cJSON *status, const cJSON *earlier, double seconds) {
    double up_s = fmax(0, (double)time(NULL) - remote_number(status, "start_time_seconds"));
    if (!earlier) seconds = fmax(1, up_s);
    print_state(status, (int64_t)up_s);
    printf("now       %.0f rooms, %.0f playing; %.0f players, %.0f spectators (%.0f on the web)\n",
           remote_number(status, "rooms"), remote_number(status, "matches_running"),
           remote_number(status, "players"), remote_number(status, "spectators"),
           remote_number(status, "viewers"));
    printf("a second  %.1f swings, %.0f deliveries, %.0f datagrams in, %.0f out\n",
           growth(status, earlier, "swings_total") / seconds,
           growth(status, earlier, "deliveries_total") / seconds,
           growth(status, earlier, "received_datagrams_total") / seconds,
           growth(status, earlier, "sent_datagrams_total") / seconds);
    printf("using     %.1f%% of a core, %.1f MB\n",
           100 * growth(status, earlier, "cpu_seconds_total") / seconds,
           remote_number(status, "resident_memory_bytes") / 1e6);
    print_counts("refused", cJSON_GetObjectItem(status, "refusals"));
    print_counts("dropped", cJSON_GetObjectItem(status, "dropped_datagrams"));
    print_heading("\nMS SINCE START      P50      P99      MAX");
    print_latency("swing to send", cJSON_GetObjectItem(status, "swing_to_send"));
    print_latency("commit", cJSON_GetObjectItem(status, "commit"));
    print_latency("loop lag", cJSON_GetObjectItem(status, "loop_lag"));
}
