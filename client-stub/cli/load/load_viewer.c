/* A load run's web viewer: a socket that reads a room's server-sent events.
 *
 * Ten thousand of these share a core, so each only searches a line for the three fields it needs.
 * HTTP/1.0 keeps the stream free of chunk headers. */
#include "client-stub/cli/load/load_worker.h"

#include "server/base/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { READ_BYTES = 65536, LINE_BYTES_MAX = 131072 };

void load_viewer_close(struct load_member *viewer) {
    if (viewer->socket >= 0) close(viewer->socket);
    viewer->socket = -1;
    free(viewer->partial_line);
    viewer->partial_line = NULL;
    viewer->partial_length = 0;
}

static void fail(struct load_worker *worker, struct load_member *viewer, const char *cause) {
    struct dg_client_error error = {.code = DG_UNREACHABLE};
    snprintf(error.message, sizeof error.message, "web viewer of %.100s: %.100s", worker->plan->web,
             cause);
    load_member_failed(worker, viewer, &error);
    load_viewer_close(viewer);
}

static bool bind_source(const struct load_plan *plan, const struct load_member *viewer) {
    char text[INET_ADDRSTRLEN];
    const char *source = load_member_source(plan, viewer, text);
    if (!source) return true;
    struct dg_ip ip = {0};
    struct sockaddr_storage address;
    dg_ip_parse(source, &ip);
    socklen_t length = (socklen_t)dg_ip_to_socket(&ip, 0, &address);
    setsockopt(viewer->socket, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, &(int){1}, sizeof(int));
    return bind(viewer->socket, (struct sockaddr *)&address, length) == 0;
}

void load_viewer_join(struct load_worker *worker, struct load_member *viewer) {
    struct sockaddr_storage web;
    size_t length = dg_ip_to_socket(&worker->plan->web_ip, worker->plan->web_port, &web);
    load_member_set_state(worker, viewer, MEMBER_JOINING);
    viewer->has_asked = false;
    viewer->socket = socket(web.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (viewer->socket < 0 || !bind_source(worker->plan, viewer) ||
        (connect(viewer->socket, (struct sockaddr *)&web, (socklen_t)length) != 0 &&
         errno != EINPROGRESS)) {
        fail(worker, viewer, strerror(errno));
        return;
    }
    setsockopt(viewer->socket, SOL_SOCKET, SO_TIMESTAMPNS, &(int){1}, sizeof(int));
    struct epoll_event wanted = {.events = EPOLLOUT, .data.ptr = viewer};
    epoll_ctl(worker->epoll, EPOLL_CTL_ADD, viewer->socket, &wanted);
}

static void ask(struct load_worker *worker, struct load_member *viewer) {
    char request[512];
    int length = snprintf(request, sizeof request,
                          "GET /api/watch/%s/events HTTP/1.0\r\nHost: %.300s\r\n"
                          "Accept: text/event-stream\r\n\r\n",
                          worker->shared->rooms[viewer->room].watch_code, worker->plan->web);
    if (send(viewer->socket, request, (size_t)length, MSG_NOSIGNAL) != length) {
        fail(worker, viewer, strerror(errno));
        return;
    }
    viewer->has_asked = true;
    struct epoll_event wanted = {.events = EPOLLIN, .data.ptr = viewer};
    epoll_ctl(worker->epoll, EPOLL_CTL_MOD, viewer->socket, &wanted);
}

/* A quote inside a JSON string is escaped, so no text can pass for a key. */
static const char *after(const char *line, const char *key) {
    const char *found = strstr(line, key);
    return found ? found + strlen(key) : NULL;
}

static void read_line(struct load_worker *worker, struct load_member *viewer, char *line,
                      int64_t arrived_us) {
    if (!strncmp(line, "HTTP/", 5) && !strstr(line, " 200")) {
        line[strcspn(line, "\r")] = '\0';
        fail(worker, viewer, line);
    }
    if (strncmp(line, "data:", 5) != 0) return;
    const char *type = after(line, "\"type\":\""), *seq_text = after(line, "\"seq\":");
    if (!type || !seq_text || !strncmp(type, "mark\"", 5)) return;
    int64_t seq = strtoll(seq_text, NULL, 10);
    if (!strncmp(type, "joined\"", 7)) {
        load_member_joined(worker, viewer, seq);
        return;
    }
    load_member_saw_event(worker, viewer, seq);
    const char *data = strncmp(type, "result\"", 7) ? NULL : after(line, "\"data\":\"");
    if (data) load_member_got_result(worker, viewer, data, arrived_us);
}

void load_viewer_service(struct load_worker *worker, struct load_member *viewer) {
    if (viewer->socket < 0) return;
    if (!viewer->has_asked) {
        ask(worker, viewer);
        return;
    }
    static char bytes[LINE_BYTES_MAX + READ_BYTES];
    if (viewer->partial_length) memcpy(bytes, viewer->partial_line, viewer->partial_length);
    int64_t arrived_us;
    ssize_t length =
        load_member_receive(viewer, bytes + viewer->partial_length, READ_BYTES, 0, &arrived_us);
    if (length < 0 && errno == EAGAIN) return;
    if (length <= 0) {
        fail(worker, viewer, length ? strerror(errno) : "the server ended the stream");
        return;
    }
    char *line = bytes, *end = bytes + viewer->partial_length + length;
    for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line))); line = newline + 1) {
        *newline = '\0';
        read_line(worker, viewer, line, arrived_us);
        if (viewer->socket < 0) return;
    }
    viewer->partial_length = (size_t)(end - line);
    if (viewer->partial_length > LINE_BYTES_MAX) fail(worker, viewer, "a line is too long");
    if (!viewer->partial_length) return;
    viewer->partial_line = must_resize(viewer->partial_line, viewer->partial_length);
    memcpy(viewer->partial_line, line, viewer->partial_length);
}
