/* Members for bun_relay.js: a WebSocket each. The mode is "bare" or "tls". */
#include "server/base/timers.h"
#include "tests/bench/schedule.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <wslay/wslay.h>

static struct member {
    BIO *stream;
    wslay_event_context_ptr frames;
    bool has_read; /* In this turn. One read is enough, since epoll reports what is left. */
} *members;

static struct sockaddr_in server;
static SSL_CTX *tls;

static ssize_t read_bytes(wslay_event_context_ptr frames, uint8_t *bytes, size_t length, int flags,
                          void *context) {
    (void)flags;
    struct member *member = context;
    if (!member->has_read || BIO_pending(member->stream)) {
        member->has_read = true;
        int count = BIO_read(member->stream, bytes, (int)length);
        if (count > 0) return count;
        require(BIO_should_retry(member->stream), "reading");
    }
    wslay_event_set_error(frames, WSLAY_ERR_WOULDBLOCK);
    return -1;
}

/* A frame's header and payload leave together, as a browser's do. */
static ssize_t write_bytes(wslay_event_context_ptr frames, const uint8_t *bytes, size_t length,
                           int flags, void *context) {
    (void)frames;
    static uint8_t frame[PLAIN_MESSAGE_BYTES_MAX];
    static int filled;
    const struct member *member = context;
    memcpy(frame + filled, bytes, length);
    filled += (int)length;
    if (flags & WSLAY_MSG_MORE) return (ssize_t)length;
    require(BIO_write(member->stream, frame, filled) == filled, "writing");
    filled = 0;
    return (ssize_t)length;
}

static int choose_mask(wslay_event_context_ptr frames, uint8_t *mask, size_t length,
                       void *context) {
    (void)frames, (void)context;
    memset(mask, 0x5a, length);
    return 0;
}

static void on_message(wslay_event_context_ptr frames,
                       const struct wslay_event_on_msg_recv_arg *received, void *context) {
    (void)frames, (void)context;
    struct plain_message message;
    require(received->opcode == WSLAY_BINARY_FRAME && received->msg_length >= sizeof message,
            "a result");
    memcpy(&message, received->msg, sizeof message);
    schedule_receive(&message);
}

void members_init(int32_t count, uint16_t port, const char *mode) {
    server = (struct sockaddr_in){AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    members = calloc((size_t)count, sizeof *members);
    require(members != NULL, "calloc");
    if (!strcmp(mode, "tls")) tls = SSL_CTX_new(TLS_client_method());
}

/* Blocks until the relay has answered. It sends nothing more until the first swing. */
static void upgrade(BIO *stream, int32_t room) {
    BIO_printf(stream,
               "GET /%d HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\n"
               "Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
               "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n",
               room);
    char answer[1024] = "";
    for (int length = 0, count; !strstr(answer, "\r\n\r\n"); length += count) {
        count = BIO_read(stream, answer + length, (int)sizeof answer - 1 - length);
        require(count > 0, "the handshake");
    }
    require(strstr(answer, "HTTP/1.1 101") == answer, "the upgrade");
}

void members_join(int32_t member, int32_t room) {
    static const struct wslay_event_callbacks callbacks = {read_bytes, write_bytes, choose_mask,
                                                           .on_msg_recv_callback = on_message};
    struct member *joiner = &members[member];
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    require(fd >= 0 && connect(fd, (struct sockaddr *)&server, sizeof server) == 0, "connect");
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    joiner->stream = BIO_new_socket(fd, BIO_CLOSE);
    if (tls) joiner->stream = BIO_push(BIO_new_ssl(tls, 1), joiner->stream);
    upgrade(joiner->stream, room);
    require(fcntl(fd, F_SETFL, O_NONBLOCK) == 0 &&
                wslay_event_context_client_init(&joiner->frames, &callbacks, joiner) == 0,
            "starting a member");
    schedule_watch(member, fd);
    schedule_receive(&(struct plain_message){PLAIN_JOIN});
}

void members_send(int32_t member, const struct plain_message *message) {
    struct wslay_event_msg frame = {WSLAY_BINARY_FRAME, (const uint8_t *)message, sizeof *message};
    require(wslay_event_queue_msg(members[member].frames, &frame) == 0 &&
                wslay_event_send(members[member].frames) == 0,
            "sending");
}

void members_read(int32_t member) {
    members[member].has_read = false;
    require(wslay_event_recv(members[member].frames) == 0, "receiving");
}

int64_t members_advance(void) {
    return NEVER;
}
