/* What the load tool prints: progress, the final table or JSON line, and the verdict. */
#include "client-stub/cli/load/load.h"

#include "client-stub/cli/terminal.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { BAR_COLUMNS = 40, STALL_MS_MIN = 250, STALL_MS_MAX = 1000 };

static const char *const kind_names[LOAD_KINDS] = {"players", "spectators", "viewers"};

struct summary {
    struct load_stats stats;
    struct histogram latency;
    double seconds;
    bool valid;
};

static double quantile_ms(const struct histogram *histogram, double share) {
    return (double)histogram_quantile_us(histogram, share) / 1000;
}

static double max_ms(const struct histogram *histogram) {
    return (double)histogram->max_us / 1000;
}

static void add_stats(struct load_stats *sum, const struct load_stats *stats) {
#define ADD_COUNT(name) sum->name += stats->name;
    LOAD_COUNTS(ADD_COUNT)
    sum->sampled_results += stats->sampled_results;
    sum->sampled_bytes += stats->sampled_bytes;
    for (int code = 0; code < DG_ERROR_COUNT; code++) sum->errors[code] += stats->errors[code];
    if (stats->read_lag_us_max > sum->read_lag_us_max)
        sum->read_lag_us_max = stats->read_lag_us_max;
    histogram_merge(&sum->send_lag, &stats->send_lag);
    for (int kind = 0; kind < LOAD_KINDS; kind++)
        histogram_merge(&sum->latency[kind], &stats->latency[kind]);
}

/* The tool was the bottleneck if its late swings explain half of the latency's tail, or if it left
 * sockets unread for so long that results piled up in them. */
static bool kept_up(const struct load_plan *plan, const struct summary *summary) {
    const struct histogram *lag = &summary->stats.send_lag, *latency = &summary->latency;
    double stall_ms = fmax(plan->lag_ms_max, STALL_MS_MIN);
    double pile_up_ms =
        plan->swing_every_ms ? fmin(plan->swing_every_ms, STALL_MS_MAX) : STALL_MS_MAX;
    return quantile_ms(lag, 0.99) <= fmax(plan->lag_ms_max, quantile_ms(latency, 0.99) / 2) &&
           max_ms(lag) <= fmax(stall_ms, max_ms(latency) / 2) &&
           (double)summary->stats.read_lag_us_max / 1000 <= fmax(stall_ms, pile_up_ms);
}

static void summarize(const struct load_plan *plan, const struct load_shared *shared,
                      struct summary *summary) {
    *summary =
        (struct summary){.seconds = fmax(0, (double)(shared->end_us - shared->start_us) / 1e6)};
    for (int32_t i = 0; i < plan->processes; i++) add_stats(&summary->stats, &shared->stats[i]);
    for (int kind = 0; kind < LOAD_KINDS; kind++)
        histogram_merge(&summary->latency, &summary->stats.latency[kind]);
    summary->valid = !shared->crashed && kept_up(plan, summary);
}

void load_report_progress(const struct load_plan *plan, const struct load_shared *shared) {
    static int64_t shown_us;
    static bool announced;
    static struct summary summary;
    int64_t now_us = connection_now_us();
    bool live = terminal_is_live(stderr);
    const char *wipe = live ? "\r\033[K" : "", *ending = live ? "" : "\n";
    if (shared->phase == LOAD_LEAVING) {
        fputs(wipe, stderr);
        return;
    }
    bool playing = shared->phase == LOAD_PLAYING && now_us >= shared->start_us;
    if (!shown_us) shown_us = now_us;
    if (playing == announced && now_us - shown_us < (live ? 500000 : 5000000)) return;
    shown_us = now_us;
    summarize(plan, shared, &summary);
    if (playing != announced)
        fprintf(stderr, "%smembers joined: %" PRId64 ", in %.1f s; playing for %g s\n", wipe,
                summary.stats.members, (double)shared->joining_us / 1e6, plan->seconds);
    else if (playing)
        fprintf(stderr,
                "%s%4.0f s  %" PRId64 " swings  %" PRId64 " deliveries  %" PRId64
                " lost  p99 %.2f ms%s",
                wipe, (double)(now_us - shared->start_us) / 1e6, summary.stats.swings,
                summary.stats.deliveries, summary.stats.lost, quantile_ms(&summary.latency, 0.99),
                ending);
    else
        fprintf(stderr, "%sjoining: %" PRId64 " of %d%s", wipe, summary.stats.members,
                plan->members, ending);
    announced = playing;
}

static void print_json_quantiles(const char *name, const struct histogram *histogram) {
    printf(",\"%s_ms\":{\"p50\":%.3f,\"p90\":%.3f,\"p99\":%.3f,\"p999\":%.3f,\"max\":%.3f}", name,
           quantile_ms(histogram, 0.5), quantile_ms(histogram, 0.9), quantile_ms(histogram, 0.99),
           quantile_ms(histogram, 0.999), max_ms(histogram));
}

static void print_json(const struct load_plan *plan, const struct load_shared *shared,
                       const struct summary *summary, bool passed) {
    const struct load_stats *stats = &summary->stats;
    printf("{\"valid\":%s,\"passed\":%s", summary->valid ? "true" : "false",
           passed ? "true" : "false");
#define PRINT_JSON_COUNT(name) printf(",\"" #name "\":%" PRId64, stats->name);
    LOAD_COUNTS(PRINT_JSON_COUNT)
    print_json_quantiles("latency", &summary->latency);
    for (int kind = 0; kind < LOAD_KINDS; kind++)
        if (plan->each[kind]) print_json_quantiles(kind_names[kind], &stats->latency[kind]);
    print_json_quantiles("send_lag", &stats->send_lag);
    printf(",\"read_lag_ms\":%.3f,\"seconds\":%.3f,\"joining_seconds\":%.3f,\"processes\":%d,"
           "\"result_bytes\":%" PRId64 ",\"errors\":{",
           (double)stats->read_lag_us_max / 1000, summary->seconds,
           (double)shared->joining_us / 1e6, plan->processes,
           stats->sampled_results ? stats->sampled_bytes / stats->sampled_results : 0);
    for (int code = 0, count = 0; code < DG_ERROR_COUNT; code++)
        if (stats->errors[code])
            printf("%s\"%s\":%" PRId64, count++ ? "," : "", dg_error_name(code),
                   stats->errors[code]);
    puts("}}");
}

static void print_quantiles(const char *name, const struct histogram *histogram) {
    printf("%-16s%10.2f%10.2f%10.2f%10.2f%10.2f\n", name, quantile_ms(histogram, 0.5),
           quantile_ms(histogram, 0.9), quantile_ms(histogram, 0.99), quantile_ms(histogram, 0.999),
           max_ms(histogram));
}

/* Rows double in width, and so fall on the histogram's own bucket edges. */
static void print_histogram(const struct histogram *latency) {
    uint64_t below = 0;
    for (uint64_t edge_us = 64; below < latency->count && edge_us; edge_us *= 2) {
        uint64_t count = histogram_count_within(latency, edge_us - 1) - below;
        below += count;
        if (!below) continue;
        int width = (int)ceil((double)count / (double)latency->count * BAR_COLUMNS);
        printf("  < %9.2f ms %12" PRIu64 " %.*s\n", (double)edge_us / 1000, count, width,
               "########################################");
    }
}

static void print_table(const struct load_plan *plan, const struct summary *summary) {
    const struct load_stats *stats = &summary->stats;
#define PRINT_COUNT(name) printf("%-16s%10" PRId64 "\n", #name, stats->name);
    LOAD_COUNTS(PRINT_COUNT)
    for (int code = 0; code < DG_ERROR_COUNT; code++)
        if (stats->errors[code])
            printf("error %-16s%4" PRId64 "\n", dg_error_name(code), stats->errors[code]);
    printf("\n%-16s%10s%10s%10s%10s%10s\n", "ms", "p50", "p90", "p99", "p99.9", "max");
    print_quantiles("latency", &summary->latency);
    for (int kind = 0; kind < LOAD_KINDS; kind++)
        if (plan->each[kind]) print_quantiles(kind_names[kind], &stats->latency[kind]);
    print_quantiles("own send lag", &stats->send_lag);
    printf("%-16s%50.2f\n\n", "own read lag", (double)stats->read_lag_us_max / 1000);
    print_histogram(&summary->latency);
    printf("\nOne bot in %d flew each ball again. The run is %s.\n", plan->verify_every,
           summary->valid ? "valid" : "INVALID");
}

static int fail_above(double value, double limit, const char *what) {
    if (value <= limit) return EXIT_SUCCESS;
    return terminal_fail(EXIT_FAILURE, "failed: %s: %.10g, above %.10g", what, value, limit);
}

static int judge(const struct load_plan *plan, const struct load_shared *shared,
                 const struct summary *summary) {
    const struct load_stats *stats = &summary->stats;
    int status = fail_above((double)stats->refused, 0, "members refused");
    status |= fail_above((double)stats->dropped, 0, "members dropped");
    status |= fail_above((double)stats->lost, plan->lost_max, "results lost");
    status |= fail_above((double)stats->out_of_order, 0, "events out of order");
    status |= fail_above((double)stats->desyncs, 0, "desyncs");
    if (status && shared->has_error) connection_explain(&plan->connection, &shared->first_error);
    if (status && stats->errors[DG_RATE_LIMITED])
        terminal_fail(0, "`dingerd --trust CIDR` lifts the limits on this machine's addresses");
    if (plan->p99_ms_max > 0)
        status |= fail_above(quantile_ms(&summary->latency, 0.99), plan->p99_ms_max, "p99 in ms");
    if (plan->latency_ms_max > 0)
        status |= fail_above(max_ms(&summary->latency), plan->latency_ms_max, "latency in ms");
    if (shared->crashed) return terminal_fail(EXIT_FAILURE, "invalid: a process of the tool died");
    if (summary->valid) return status;
    return terminal_fail(EXIT_FAILURE,
                         "invalid: the tool itself lagged, by up to %.0f ms in swinging and %.0f "
                         "ms in reading, so the figures do not describe the server",
                         max_ms(&stats->send_lag), (double)stats->read_lag_us_max / 1000);
}

int load_report(const struct load_plan *plan, const struct load_shared *shared) {
    static struct summary summary;
    summarize(plan, shared, &summary);
    if (!shared->start_us) {
        int status = shared->has_error ? connection_explain(&plan->connection, &shared->first_error)
                                       : EXIT_FAILURE;
        return terminal_fail(status, "stopped with %" PRId64 " of %d members joined",
                             summary.stats.members, plan->members);
    }
    if (!plan->json) print_table(plan, &summary);
    int status = judge(plan, shared, &summary);
    if (plan->json) print_json(plan, shared, &summary, status == EXIT_SUCCESS);
    return status;
}
