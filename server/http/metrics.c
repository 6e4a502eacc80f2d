/* Lists each metric once, and writes the list in either form. */
#include "server/http/metrics.h"

#include "proto/json.h"
#include "server/base/assertion.h"
#include "server/cluster/cluster.h"
#include "server/http/erasures.h"
#include "server/session/server.h"
#include "server/transport/enet/udp.h"
#include "server/transport/websocket/websockets.h"
#include "server/webhook/sender.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>

enum { METRICS_MAX = 56, LATENCIES = 3 };

/* As Prometheus has it, a name that ends in _total is a counter's. */
struct metric {
    const char *name;
    double value;
    const char *help;
};

struct breakdown {
    const char *label;
    uint64_t count;
};

struct metrics {
    struct metric plain[METRICS_MAX]; /* Then zeros. */
    struct breakdown refusals[DG_ERROR_COUNT], drops[8];
    struct latency {
        const char *name;
        const struct histogram *histogram;
        const char *help;
    } latencies[LATENCIES];
};

static double cpu_seconds(void) {
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

static void append(struct metric *first, const struct metric *added, size_t count) {
    struct metric *end = first;
    while (end->name) end++;
    assert(end + count < first + METRICS_MAX);
    memcpy(end, added, count * sizeof *added);
}

static void add_webhook_metrics(struct metric *first, struct sender_stats stats) {
    const struct metric added[] = {
        {"webhooks_pending", (double)stats.pending, "Webhooks that await delivery."},
        {"webhooks_oldest_seconds", (double)stats.oldest_age_ms / 1000,
         "How long the oldest of them has waited."},
        {"webhooks_delivered_total", (double)stats.delivered, "Webhooks that the backend took."},
        {"webhooks_failures_total", (double)stats.failures, "Attempts at delivery that failed."},
        {"webhooks_dropped_total", (double)stats.dropped, "Webhooks that were given up on."},
    };
    append(first, added, DG_COUNT_OF(added));
}

static void add_cluster_metrics(struct metric *first, struct cluster_stats stats) {
    const struct metric added[] = {
        {"cluster_connected", stats.connected, "1 while the broker is connected."},
        {"cluster_nodes", stats.nodes, "Other nodes that should be running."},
        {"cluster_nodes_silent", stats.nodes_silent, "Those of them not heard lately."},
        {"cluster_mirrors", stats.mirrors, "Other nodes' rooms that are watched from here."},
        {"cluster_outbox", stats.outbox, "Records that await JetStream, up to 10,000 a stream."},
        {"cluster_stale_seconds", (double)stats.stale_ms / 1000,
         "How long ago this node last had all of every stream; 0 if it has."},
        {"cluster_repairs_total", (double)stats.repairs, "Gaps in such rooms that were repaired."},
        {"cluster_dropped_total", (double)stats.dropped,
         "Messages from other nodes that were dropped as malformed."},
    };
    append(first, added, DG_COUNT_OF(added));
}

static struct metrics gather(const struct api *api) {
    const struct server_stats *game = &server_runtime(api->server)->stats;
    const struct net_stats *net = api->net;
    enum store_health health = store_health(api->store);
    size_t resident_bytes = 0;
    uv_resident_set_memory(&resident_bytes);
    struct metrics metrics = {
        .plain =
            {
                {"rooms", game->rooms, "Open rooms."},
                {"matches_running", game->matches_running, "Matches being played."},
                {"members", game->players + game->spectators, "Players and spectators."},
                {"players", game->players, "Players."},
                {"spectators", game->spectators, "Spectators, web viewers among them."},
                {"viewers", api->viewers, "Open event streams."},
                {"connections", game->connections, "Game connections."},
                {"websockets", api->websockets->open, "Open WebSockets."},
                {"draining", server_runtime(api->server)->draining, "1 while draining."},
                {"storage_failing", health == STORE_FAILING, "1 while nothing can be stored."},
                {"storage_low", health == STORE_LOW_ON_SPACE,
                 "1 while space is below the reserve."},
                {"erasures_pending", erasures_pending(api->erasures),
                 "Erasures not yet done here, and records not yet rewritten for them."},
                {"reload_failed", api->reload_failed, "1 if the last reload was refused."},
                {"swings_total", (double)game->swings, "Swings and throws played."},
                {"events_total", (double)game->events, "Events stored."},
                {"deliveries_total", (double)game->deliveries, "Events sent to members."},
                {"relays_total", (double)game->relays, "Relays taken from players."},
                {"relays_limited_total", (double)game->relays_limited,
                 "Relays dropped for their rate."},
                {"relay_deliveries_total", (double)game->relay_deliveries,
                 "Relays sent to members."},
                {"matches_ended_total", (double)game->matches_ended, "Matches ended."},
                {"handshakes_total", (double)game->handshakes, "Encrypted handshakes."},
                {"resumes_total", (double)game->resumes, "Members that resumed."},
                {"received_datagrams_total", (double)net->datagrams_in, "Datagrams received."},
                {"sent_datagrams_total", (double)net->datagrams_out, "Datagrams sent."},
                {"received_bytes_total", (double)net->bytes_in, "Bytes received in datagrams."},
                {"sent_bytes_total", (double)net->bytes_out, "Bytes sent in datagrams."},
                {"websocket_received_bytes_total", (double)api->websockets->bytes_in,
                 "Bytes received over WebSockets."},
                {"websocket_sent_bytes_total", (double)api->websockets->bytes_out,
                 "Bytes sent over WebSockets."},
                {"websocket_failures_total", (double)api->websockets->failures,
                 "WebSockets ended for a malformed frame."},
                {"cpu_seconds_total", cpu_seconds(), "Processor time of all threads."},
                {"resident_memory_bytes", (double)resident_bytes, "Memory in use."},
                {"start_time_seconds", (double)api->started_s, "When the server started."},
            },
        .drops =
            {
                {"malformed", net->dropped_malformed},
                {"unknown_sender", net->dropped_unknown_sender},
                {"over_limit", net->dropped_over_limit},
                {"buffer_full", udp_kernel_drops(api->udp)},
                {"send_failed", udp_status(api->udp)->send_failures},
            },
        .latencies =
            {
                {"swing_to_send", &game->swing_to_send, "From a swing's arrival to its result."},
                {"commit", &game->commit, "From submitting an event to hearing that it is stored."},
                {"loop_lag", api->loop_lag, "How long a turn of the loop keeps others waiting."},
            },
    };
    for (int32_t code = DG_OK + 1; code < DG_ERROR_COUNT; code++)
        metrics.refusals[code - 1] = (struct breakdown){dg_error_name(code), game->refusals[code]};
    if (api->cluster) add_cluster_metrics(metrics.plain, cluster_stats(api->cluster));
    if (api->webhooks) add_webhook_metrics(metrics.plain, sender_stats(api->webhooks));
    return metrics;
}

static void print_heading(FILE *out, const char *name, const char *type, const char *help) {
    fprintf(out, "# HELP dinger_%s %s\n# TYPE dinger_%s %s\n", name, help, name, type);
}

static void print_breakdown(FILE *out, const char *name, const char *label, const char *help,
                            const struct breakdown *part) {
    print_heading(out, name, "counter", help);
    for (; part->label; part++)
        fprintf(out, "dinger_%s{%s=\"%s\"} %" PRIu64 "\n", name, label, part->label, part->count);
}

static void print_latency(FILE *out, const struct latency *latency) {
    static const uint64_t bounds_us[] = {100,   250,   500,    1000,   2000,   5000,    10000,
                                         20000, 50000, 100000, 250000, 500000, 1000000, 5000000};
    const struct histogram *histogram = latency->histogram;
    char name[64];
    snprintf(name, sizeof name, "%s_seconds", latency->name);
    print_heading(out, name, "histogram", latency->help);
    for (size_t i = 0; i < DG_COUNT_OF(bounds_us); i++)
        fprintf(out, "dinger_%s_bucket{le=\"%g\"} %" PRIu64 "\n", name, (double)bounds_us[i] / 1e6,
                histogram_count_within(histogram, bounds_us[i]));
    fprintf(out, "dinger_%s_bucket{le=\"+Inf\"} %" PRIu64 "\n", name, histogram->count);
    fprintf(out, "dinger_%s_sum %.6f\n", name, (double)histogram->sum_us / 1e6);
    fprintf(out, "dinger_%s_count %" PRIu64 "\n", name, histogram->count);
}

void metrics_write_prometheus(const struct api *api, FILE *out) {
    struct metrics metrics = gather(api);
    print_heading(out, "build_info", "gauge", "The server's version, and its node's prefix.");
    fprintf(out, "dinger_build_info{version=\"%s\",node=\"%s\"} 1\n", DG_VERSION,
            server_admission(api->server)->prefix);
    for (const struct metric *metric = metrics.plain; metric->name; metric++) {
        print_heading(out, metric->name, strstr(metric->name, "_total") ? "counter" : "gauge",
                      metric->help);
        fprintf(out, "dinger_%s %.15g\n", metric->name, metric->value);
    }
    print_breakdown(out, "refusals_total", "code", "Requests refused.", metrics.refusals);
    print_breakdown(out, "dropped_datagrams_total", "reason", "Datagrams dropped.", metrics.drops);
    for (size_t i = 0; i < LATENCIES; i++) print_latency(out, &metrics.latencies[i]);
}

static void put_breakdown(struct dg_buffer *out, const char *key, const struct breakdown *part) {
    dg_json_put_key(out, key);
    dg_put_byte(out, '{');
    for (; part->label; part++)
        if (part->count) dg_json_add_number(out, part->label, (int64_t)part->count);
    dg_put_byte(out, '}');
}

static void put_latency(struct dg_buffer *out, const struct latency *latency) {
    dg_json_put_key(out, latency->name);
    dg_put_byte(out, '{');
    dg_json_add_number(out, "p50_us", (int64_t)histogram_quantile_us(latency->histogram, 0.5));
    dg_json_add_number(out, "p99_us", (int64_t)histogram_quantile_us(latency->histogram, 0.99));
    dg_json_add_number(out, "max_us", (int64_t)latency->histogram->max_us);
    dg_put_byte(out, '}');
}

void metrics_write_json_fields(const struct api *api, struct dg_buffer *out) {
    struct metrics metrics = gather(api);
    dg_json_add_text(out, "version", DG_VERSION);
    dg_json_add_text(out, "node", server_admission(api->server)->prefix);
    for (const struct metric *metric = metrics.plain; metric->name; metric++) {
        dg_json_put_key(out, metric->name);
        dg_json_put_decimal(out, llround(metric->value * 1000), 3);
    }
    put_breakdown(out, "refusals", metrics.refusals);
    put_breakdown(out, "dropped_datagrams", metrics.drops);
    for (size_t i = 0; i < LATENCIES; i++) put_latency(out, &metrics.latencies[i]);
}
