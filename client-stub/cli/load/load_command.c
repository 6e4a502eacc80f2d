/* `dinger load`: spreads the members over processes, and takes the run through its phases. */
#include "client-stub/cli/commands.h"
#include "client-stub/cli/load/load_worker.h"
#include "client-stub/cli/terminal.h"
#include "server/base/memory.h"
#include "server/base/process.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MEMBERS_WORTH_A_CORE = 10000,
    SPARE_DESCRIPTORS = 32,
    SETTLE_US = 100000, /* With a little for each member: lets the last joins' events drain. */
    SETTLE_US_PER_MEMBER = 10,
    JOIN_STALL_US = 30000000,
};

static void *share(size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return must_have(memory == MAP_FAILED ? NULL : memory);
}

static int32_t divide_up(int64_t amount, int64_t by) {
    return (int32_t)((amount + by - 1) / by);
}

/* Enough for the limit on open files, and for the cores that are worth using. */
static int32_t count_processes(const struct load_plan *plan) {
    int64_t capacity = process_raise_file_limit() - SPARE_DESCRIPTORS - DG_SEATS_MAX;
    /* Members who need a socket each come together in the order, so one process may get them. */
    if (!plan->own_sockets && !plan->slow_spectators && !plan->each[LOAD_VIEWER])
        capacity = (capacity / LOAD_GROUP_PORTS - 1) * LOAD_GROUP_BOTS;
    else if (!plan->own_sockets)
        capacity -= (capacity / LOAD_GROUP_BOTS + 1) * LOAD_GROUP_PORTS;
    int32_t needed = capacity > 0 ? divide_up(plan->members, capacity) : INT32_MAX;
    if (needed > LOAD_PROCESSES_MAX)
        terminal_exit(EXIT_FAILURE, "the limit on open files is too low; raise `ulimit -Hn`");
    cpu_set_t cpus;
    int32_t cores = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
    int64_t wanted = plan->processes
                         ? plan->processes
                         : earliest(cores, divide_up(plan->members, MEMBERS_WORTH_A_CORE));
    return wanted > needed ? (int32_t)wanted : needed;
}

/* Once there are several, a process holds either whole teams or an audience. */
static void divide_members(struct load_plan *plan) {
    int32_t slice = divide_up(plan->members, count_processes(plan));
    int32_t players = plan->rooms * plan->each[LOAD_PLAYER];
    plan->team_processes = (int32_t)earliest(divide_up(players, slice), plan->rooms);
    plan->processes = plan->team_processes;
    if (slice < plan->members) plan->processes += divide_up(plan->members - players, slice);
}

static int32_t first_member(const struct load_plan *plan, int64_t process) {
    int32_t teams = plan->team_processes, players = plan->rooms * plan->each[LOAD_PLAYER];
    if (process >= plan->processes) return plan->members;
    if (process < teams) return (int32_t)(plan->rooms * process / teams) * plan->each[LOAD_PLAYER];
    return players +
           (int32_t)((plan->members - players) * (process - teams) / (plan->processes - teams));
}

static void start_process(const struct load_plan *plan, struct load_shared *shared,
                          int32_t process) {
    pid_t pid = fork();
    if (pid < 0) terminal_exit(EXIT_FAILURE, "could not start a process: %s", strerror(errno));
    if (pid > 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    load_worker_run(plan, shared, process, first_member(plan, process),
                    first_member(plan, process + 1), NULL);
    exit(EXIT_SUCCESS);
}

static void direct_joining(const struct load_plan *plan, struct load_shared *shared,
                           int64_t now_us) {
    static int64_t admitted_before = -1, moved_us;
    int64_t admitted = 0;
    for (int32_t i = 0; i < plan->processes; i++) admitted += shared->stats[i].members;
    if (admitted != admitted_before) moved_us = now_us;
    admitted_before = admitted;
    bool stalled = now_us - moved_us > JOIN_STALL_US + (int64_t)(plan->ramp_seconds * 1e6);
    if (terminal_interrupted() || stalled || shared->rooms[0].state == LOAD_ROOM_FAILED) {
        shared->phase = LOAD_LEAVING;
    } else if (shared->settled == plan->members) {
        shared->joining_us = now_us - shared->begun_us;
        shared->start_us = now_us + SETTLE_US + SETTLE_US_PER_MEMBER * plan->members;
        shared->end_us = shared->start_us + (int64_t)(plan->seconds * 1e6);
        shared->phase = LOAD_PLAYING;
    }
}

static void direct(const struct load_plan *plan, struct load_shared *shared) {
    if (shared->phase == LOAD_LEAVING) return;
    int64_t now_us = connection_now_us();
    if (waitpid(-1, NULL, WNOHANG) > 0) shared->crashed = true;
    if (shared->crashed || shared->finished == plan->processes)
        shared->phase = LOAD_LEAVING;
    else if (shared->phase == LOAD_JOINING)
        direct_joining(plan, shared, now_us);
    else if (terminal_interrupted())
        shared->end_us = earliest(shared->end_us, now_us + SETTLE_US);
    load_report_progress(plan, shared);
}

int load_command(int argc, char **argv) {
    static struct load_plan plan;
    load_plan_read(&plan, argc, argv);
    divide_members(&plan);

    struct load_shared *shared = share(sizeof *shared);
    shared->rooms = share((size_t)plan.rooms * sizeof *shared->rooms);
    shared->stats = share((size_t)plan.processes * sizeof *shared->stats);
    shared->begun_us = connection_now_us();
    terminal_catch_interrupts();
    for (int32_t process = 1; process < plan.processes; process++)
        start_process(&plan, shared, process);
    load_worker_run(&plan, shared, 0, 0, first_member(&plan, 1), direct);
    for (int status; wait(&status) > 0;)
        if (status != 0) shared->crashed = true;
    return load_report(&plan, shared);
}
