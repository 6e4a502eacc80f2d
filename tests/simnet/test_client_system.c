/* libdinger when the system's answers change: a name moves, or the device sleeps. This program has
 * its own resolver and clock, which stand in for the C library's. */
#include "proto/text.h"
#include "server/base/memory.h"
#include "tests/simnet/checks.h"
#include "tests/simnet/puppet.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FIRST_IP = 0x7f000001, SECOND_IP = 0x7f000002, DISTANT_IP = 0x0a000001 };

static struct world *world;
static struct puppet *home, *other;

static pthread_t game_thread;
static atomic_uint answer; /* 0 for a name that is not found. */
static atomic_int blocking_lookups, background_lookups;
static sem_t permits; /* A background look-up takes one before it answers. */
static uint32_t dialled_ip;
static time_t slept_s;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                struct addrinfo **found) {
    (void)name, (void)service, (void)hints;
    if (pthread_equal(pthread_self(), game_thread)) {
        blocking_lookups++;
    } else {
        background_lookups++;
        sem_wait(&permits);
    }
    if (!answer) return EAI_NONAME;
    struct sockaddr_in *address = must_allocate(sizeof *address);
    *address = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(answer)};
    *found = must_allocate(sizeof **found);
    **found = (struct addrinfo){
        .ai_family = AF_INET, .ai_addrlen = sizeof *address, .ai_addr = (struct sockaddr *)address};
    return 0;
}

void freeaddrinfo(struct addrinfo *found) {
    free(found->ai_addr);
    free(found);
}

int clock_gettime(clockid_t clock, struct timespec *now) {
    int status = (int)syscall(SYS_clock_gettime, clock, now);
    if (clock == CLOCK_BOOTTIME) now->tv_sec += slept_s;
    return status;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static ssize_t note_destination(void *context, int descriptor, const struct msghdr *message,
                                int flags) {
    dialled_ip = ntohl(((const struct sockaddr_in *)message->msg_name)->sin_addr.s_addr);
    return world->route.send(context, descriptor, message, flags);
}

static int set_up(void **state) {
    (void)state;
    static struct hook_route route;
    game_thread = pthread_self();
    answer = FIRST_IP;
    blocking_lookups = background_lookups = 0;
    world = world_create(1);
    route = (struct hook_route){world, note_destination, world->route.receive};
    fake_kernel_route(&route);
    home = puppet_create(world, 0);
    other = puppet_create(world, 1);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    puppet_destroy(home);
    puppet_destroy(other);
    world_destroy(world);
    return 0;
}

static int32_t thread_count(void) {
    char line[256];
    long count = 0;
    FILE *status = must_have(fopen("/proc/self/status", "re"));
    while (fgets(line, sizeof line, status)) {
        if (!strncmp(line, "Threads:", 8)) count = strtol(line + 8, NULL, 10);
    }
    fclose(status);
    return (int32_t)count;
}

/* Lets the look-up that is running answer, and waits for its thread to end. */
static void finish_lookup(void) {
    assert_int_equal(thread_count(), 2);
    sem_post(&permits);
    while (thread_count() > 1) sched_yield();
}

static struct actor *join_by_name(void) {
    struct dg_client_options options = actor_options(world);
    options.server = "dinger.test";
    struct actor *actor = actor_create(world, &options);
    assert_ok(dg_client_join(actor_client(actor), "AA23456789"));
    assert_within(world, 100, home->counts[DG_REQUEST_JOIN] == 1);
    assert_int_equal(dialled_ip, FIRST_IP);
    return actor;
}

static void fail_the_attempt(void) {
    puppet_hang_up(home, DG_SHUTTING_DOWN);
    world_run(world, 200);
}

static void a_server_that_moved_is_found_again(void **state) {
    (void)state;
    struct actor *actor = join_by_name();
    answer = SECOND_IP;
    fail_the_attempt();
    finish_lookup();
    assert_within(world, 100, actor->counts[DG_CLIENT_CONNECTING] == 2);
    assert_int_equal(dialled_ip, SECOND_IP);
    assert_int_equal(blocking_lookups, 1);
}

static void assert_keeps_its_address(uint32_t new_answer) {
    join_by_name();
    answer = new_answer;
    fail_the_attempt();
    finish_lookup();
    assert_within(world, 100, home->counts[DG_REQUEST_JOIN] == 2);
    assert_int_equal(dialled_ip, FIRST_IP);
}

static void a_failed_lookup_keeps_the_old_address(void **state) {
    (void)state;
    assert_keeps_its_address(0);
}

static void an_unpinned_client_follows_no_name_beyond_loopback(void **state) {
    (void)state;
    assert_keeps_its_address(DISTANT_IP);
}

static void a_slow_lookup_holds_up_neither_a_dial_nor_a_close(void **state) {
    (void)state;
    struct actor *actor = join_by_name();
    for (int32_t attempt = 2; attempt <= 3; attempt++) {
        fail_the_attempt();
        assert_within(world, 1500, home->counts[DG_REQUEST_JOIN] == attempt);
    }
    actor_kill(actor);
    finish_lookup();
    assert_int_equal(background_lookups, 1);
}

static void a_node_that_is_advertised_by_name_blocks_no_poll(void **state) {
    (void)state;
    join_by_name();
    struct dg_reply redirect = {.type = DG_REPLY_REDIRECT, .as.redirect = puppet_address(other)};
    DG_TEXT_COPY(redirect.as.redirect.address, "other.test:7421");
    puppet_say(home, &redirect);
    world_run(world, 3000);
    assert_int_equal(blocking_lookups, 1);
    finish_lookup();
    assert_within(world, 100, other->counts[DG_REQUEST_JOIN] == 1);
}

static void the_servers_clock_runs_on_while_the_device_sleeps(void **state) {
    (void)state;
    struct dg_client_options options = actor_options(world);
    struct dg_client *client = dg_client_open(&options, NULL);
    int64_t before_ms = dg_client_server_time_ms(client);
    slept_s += 3600;
    int64_t passed_ms = dg_client_server_time_ms(client) - before_ms;
    dg_client_close(client);
    assert_true(passed_ms >= 3600000);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_server_that_moved_is_found_again),
        TEST(a_failed_lookup_keeps_the_old_address),
        TEST(an_unpinned_client_follows_no_name_beyond_loopback),
        TEST(a_slow_lookup_holds_up_neither_a_dial_nor_a_close),
        TEST(a_node_that_is_advertised_by_name_blocks_no_poll),
        TEST(the_servers_clock_runs_on_while_the_device_sleeps),
    };
    sem_init(&permits, 0, 0);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
