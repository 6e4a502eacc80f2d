/* The machine that the real server runs on, and the ways in which it goes down. */
#include "tests/simnet/world.h"

#include "server/base/memory.h"

#include <signal.h>
#include <sodium.h>
#include <sys/resource.h>
#include <uv.h>

enum { FAREWELL_MS = 300, WORLD_LINKS_MAX = 4096, BACKLOG_BYTES_MAX = 1 << 20 };

static int64_t server_now_ms(const struct world *world) {
    return world->now_ms + world->server_skew_ms;
}

int64_t machine_unix_ms(const struct world *world) {
    return server_now_ms(world) + world->wall_skew_ms;
}

int64_t machine_wake(struct world *world) {
    server_set_time(world->server, server_now_ms(world), machine_unix_ms(world));
    world->stations[0].due_ms = world->now_ms;
    return server_now_ms(world);
}

static void receive(void *context, struct datagram *datagram) {
    struct world *world = context;
    net_receive(world->net, datagram, 1, machine_wake(world));
}

static int64_t advance(void *context) {
    struct world *world = context;
    machine_wake(world);
    int64_t due_ms = server_advance(world->server);
    return due_ms == INT64_MAX ? due_ms : due_ms - world->server_skew_ms;
}

static void send_down(void *context, const struct datagram *datagrams, size_t count) {
    world_send_down(context, 0, datagrams, count);
}

void machine_start(struct world *world) {
    if (!world->catalog) {
        world->catalog = catalog_create();
        scratch_create(world->folder);
    }
    struct dg_problem problem;
    world->store = store_open(&(struct store_options){.folder = world->folder}, &problem);
    if (world->store) {
        world->server = server_create(&world->options, world->catalog, world->store,
                                      server_now_ms(world), &problem);
    }
    if (!world->server) {
        world_fail(world, "the server did not start: %s", problem.text);
        return;
    }
    struct net_options options = {WORLD_LINKS_MAX, world->options.limits.absent_ms};
    randombytes_buf(options.secret, sizeof options.secret);
    world->net = must_have(net_create(&options, sessions_handler(server_sessions(world->server)),
                                      (struct net_output){world, send_down}, server_now_ms(world),
                                      &problem));
    server_add_transport(world->server, net_transport(world->net));
    world->websockets = websockets_create(
        &(struct websockets_options){world->options.limits.absent_ms, BACKLOG_BYTES_MAX},
        sessions_handler(server_sessions(world->server)), streams_output(world));
    server_add_transport(world->server, websockets_transport(world->websockets));
    world->stations[0] = (struct station){world, receive, advance, world->now_ms};
}

struct server *machine_server(struct world *world) {
    advance(world);
    return world->server;
}

struct room *machine_room(struct world *world, const char *code) {
    return directory_find(server_directory(machine_server(world)), code);
}

void machine_crash(struct world *world) {
    if (world->store) store_close(world->store);
    if (world->server) server_destroy(world->server);
    if (world->net) net_destroy(world->net);
    if (world->websockets) websockets_destroy(world->websockets);
    world->websockets = NULL;
    world->net = NULL;
    world->store = NULL;
    world->server = NULL;
    world->stations[0] = (struct station){0};
}

void machine_stop(struct world *world) {
    server_stop(machine_server(world));
    world_run(world, FAREWELL_MS);
    machine_crash(world);
}

/* Copies the database and its log, as the disk holds them at this instant. */
static void copy_store(struct world *world, const char *from, const char *to) {
    static const char *const endings[] = {"", "-wal"};
    for (size_t i = 0; i < DG_COUNT_OF(endings); i++) {
        char source[2 * SCRATCH_PATH_BYTES], target[2 * SCRATCH_PATH_BYTES];
        snprintf(source, sizeof source, "%s/%s%s", world->folder, from, endings[i]);
        snprintf(target, sizeof target, "%s/%s%s", world->folder, to, endings[i]);
        uv_fs_t request;
        int status = uv_fs_copyfile(NULL, &request, source, target, 0, NULL);
        uv_fs_req_cleanup(&request);
        if (status != 0) world_fail(world, "%s: %s", source, uv_strerror(status));
    }
}

static void go_back_to(struct world *world, const char *copy, bool tell_audit) {
    if (tell_audit) {
        size_t count = (size_t)++world->lost_history_count;
        world->lost_histories = must_resize(world->lost_histories, count * sizeof(struct history));
        world->lost_histories[count - 1] = audit_read_store(world);
    }
    streams_sever(world, NULL);
    machine_crash(world);
    copy_store(world, copy, "dinger.db");
}

static void lose_tail(struct world *world, int32_t tail_ms, bool tell_audit) {
    copy_store(world, "dinger.db", "synced");
    world_run(world, tail_ms);
    go_back_to(world, "synced", tell_audit);
}

void machine_lose_tail(struct world *world, int32_t tail_ms) {
    lose_tail(world, tail_ms, false);
}

void machine_cut_power(struct world *world, int32_t tail_ms) {
    lose_tail(world, tail_ms, true);
}

void machine_back_up(struct world *world) {
    copy_store(world, "dinger.db", "backup");
}

void machine_restore(struct world *world) {
    go_back_to(world, "backup", true);
}

void machine_fill_disk(struct world *world, int32_t duration_ms) {
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, usual.rlim_max});
    world_run(world, duration_ms);
    setrlimit(RLIMIT_FSIZE, &usual);
    /* A store with threads would wake the loop by itself. */
    machine_server(world);
}

void machine_destroy(struct world *world) {
    if (!world->catalog) return;
    machine_crash(world);
    catalog_destroy(world->catalog);
    scratch_remove(world->folder);
    for (int32_t i = 0; i < world->lost_history_count; i++)
        audit_free_history(&world->lost_histories[i]);
    free(world->lost_histories);
}
