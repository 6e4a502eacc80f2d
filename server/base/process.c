/* Signal dispositions, resource limits and systemd's notification socket. */
#include "server/base/process.h"

#include "server/base/log.h"

#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

void process_ignore_write_signals(void) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

int64_t process_raise_file_limit(void) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    struct rlimit raised = {limit.rlim_max, limit.rlim_max};
    rlim_t files = setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
    return files > INT32_MAX ? INT32_MAX : (int64_t)files;
}

/* The protocol of sd_notify(3): one datagram, to a path, or after @ to an abstract name. */
void process_notify(const char *state) {
    const char *name = getenv("NOTIFY_SOCKET");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!name || !name[0] || strlen(name) >= sizeof address.sun_path) return;
    memcpy(address.sun_path, name, strlen(name));
    if (name[0] == '@') address.sun_path[0] = '\0';
    socklen_t length = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(name));

    int descriptor = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (descriptor < 0 ||
        sendto(descriptor, state, strlen(state), 0, (struct sockaddr *)&address, length) < 0)
        log_line(LOG_LEVEL_WARNING, "notify_failed", 0, 0, "systemd was not notified: %s",
                 strerror(errno));
    if (descriptor >= 0) close(descriptor);
}
