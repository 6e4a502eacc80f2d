/* Members for bare_relay: one UDP socket each. The mode is not used. */
#include "tests/bench/schedule.h"

#include <netinet/in.h>
#include <sys/socket.h>

static int *sockets;
static struct sockaddr_in server;

void members_init(int32_t count, uint16_t port, const char *mode) {
    (void)mode;
    server = (struct sockaddr_in){AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    sockets = calloc((size_t)count, sizeof *sockets);
    require(sockets != NULL, "start-up");
}

void members_send(int32_t member, const struct plain_message *message) {
    require(sendto(sockets[member], message, sizeof *message, 0, (struct sockaddr *)&server,
                   sizeof server) > 0,
            "sendto");
}

void members_join(int32_t member, int32_t room) {
    sockets[member] = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
    schedule_watch(member, sockets[member]);
    members_send(member, &(struct plain_message){PLAIN_JOIN, room});
}

void members_read(int32_t member) {
    struct plain_message message;
    while (recv(sockets[member], &message, sizeof message, 0) > 0) schedule_receive(&message);
}

int64_t members_advance(void) {
    return INT64_MAX;
}
