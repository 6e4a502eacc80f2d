#include "server/base/address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <linux/sockios.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { IPV4_OFFSET_BYTES = 12, IP_BITS = 128, SUBSCRIBER_BYTES = 8 };
/* The kernel lowers it to net.core.somaxconn. */
enum { LISTEN_BACKLOG = 65535 };

static const struct ip ipv4_any = {{[10] = 0xff, [11] = 0xff}};

bool ip_is_v4(const struct ip *ip) {
    return memcmp(ip->bytes, ipv4_any.bytes, IPV4_OFFSET_BYTES) == 0;
}

struct ip ip_from_v4(const void *four_bytes) {
    struct ip ip = ipv4_any;
    memcpy(ip.bytes + IPV4_OFFSET_BYTES, four_bytes, 4);
    return ip;
}

const uint8_t *ip_v4_bytes(const struct ip *ip) {
    return ip->bytes + IPV4_OFFSET_BYTES;
}

bool ip_parse(const char *text, struct ip *ip) {
    *ip = ipv4_any;
    return inet_pton(AF_INET, text, ip->bytes + IPV4_OFFSET_BYTES) == 1 ||
           inet_pton(AF_INET6, text, ip->bytes) == 1;
}

void ip_format(const struct ip *ip, char text[ADDRESS_TEXT_BYTES]) {
    bool v4 = ip_is_v4(ip);
    inet_ntop(v4 ? AF_INET : AF_INET6, v4 ? ip_v4_bytes(ip) : ip->bytes, text, ADDRESS_TEXT_BYTES);
}

bool ip_is_loopback(const struct ip *ip) {
    if (ip_is_v4(ip)) return ip_v4_bytes(ip)[0] == IN_LOOPBACKNET;
    return memcmp(ip->bytes, in6addr_loopback.s6_addr, sizeof ip->bytes) == 0;
}

bool ip_is_wildcard(const struct ip *ip) {
    return memcmp(ip->bytes, ipv4_any.bytes, sizeof ip->bytes) == 0 ||
           memcmp(ip->bytes, in6addr_any.s6_addr, sizeof ip->bytes) == 0;
}

struct ip ip_subscriber(const struct ip *ip) {
    struct ip subscriber = *ip;
    if (!ip_is_v4(ip)) memset(subscriber.bytes + SUBSCRIBER_BYTES, 0, SUBSCRIBER_BYTES);
    return subscriber;
}

bool ip_range_parse(const char *text, struct ip_range *range) {
    char first[ADDRESS_TEXT_BYTES];
    size_t length = strcspn(text, "/");
    if (length >= sizeof first) return false;
    snprintf(first, sizeof first, "%.*s", (int)length, text);
    if (!ip_parse(first, &range->first)) return false;
    range->prefix_bits = IP_BITS;
    if (!text[length]) return true;

    const char *digits = text + length + 1;
    size_t digit_count = strspn(digits, "0123456789");
    if (digit_count == 0 || digit_count > 3 || digits[digit_count]) return false;
    int32_t implied_bits = strchr(first, ':') ? 0 : IPV4_OFFSET_BYTES * 8;
    range->prefix_bits = implied_bits + (int32_t)strtol(digits, NULL, 10);
    return range->prefix_bits <= IP_BITS;
}

static bool range_contains(const struct ip_range *range, const struct ip *ip) {
    int32_t whole_bytes = range->prefix_bits / 8, odd_bits = range->prefix_bits % 8;
    if (memcmp(range->first.bytes, ip->bytes, (size_t)whole_bytes) != 0) return false;
    return !odd_bits ||
           (range->first.bytes[whole_bytes] ^ ip->bytes[whole_bytes]) >> (8 - odd_bits) == 0;
}

bool ip_ranges_contain(const struct ip_range *ranges, size_t count, const struct ip *ip) {
    for (size_t i = 0; i < count; i++) {
        if (range_contains(&ranges[i], ip)) return true;
    }
    return false;
}

struct address address_from_socket(const struct sockaddr *socket_address) {
    if (socket_address->sa_family == AF_INET) {
        const struct sockaddr_in *v4 = (const struct sockaddr_in *)socket_address;
        return (struct address){ip_from_v4(&v4->sin_addr), ntohs(v4->sin_port)};
    }
    const struct sockaddr_in6 *v6 = (const struct sockaddr_in6 *)socket_address;
    struct address address = {.port = ntohs(v6->sin6_port)};
    memcpy(address.ip.bytes, &v6->sin6_addr, sizeof address.ip.bytes);
    return address;
}

size_t address_to_socket(const struct address *address, int family, struct sockaddr *out) {
    if (family == AF_INET) {
        struct sockaddr_in *v4 = (struct sockaddr_in *)out;
        *v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(address->port)};
        memcpy(&v4->sin_addr, ip_v4_bytes(&address->ip), sizeof v4->sin_addr);
        return sizeof *v4;
    }
    struct sockaddr_in6 *v6 = (struct sockaddr_in6 *)out;
    *v6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons(address->port)};
    memcpy(&v6->sin6_addr, address->ip.bytes, sizeof v6->sin6_addr);
    return sizeof *v6;
}

void address_format(const struct address *address, char text[ADDRESS_TEXT_BYTES]) {
    char ip[ADDRESS_TEXT_BYTES];
    ip_format(&address->ip, ip);
    snprintf(text, ADDRESS_TEXT_BYTES, ip_is_v4(&address->ip) ? "%.45s:%u" : "[%.45s]:%u", ip,
             address->port);
}

int address_bind(struct address *address, int type, int *family) {
    bool is_wildcard = ip_is_wildcard(&address->ip);
    int flags = SOCK_NONBLOCK | SOCK_CLOEXEC, on = 1, off = 0;
    *family = ip_is_v4(&address->ip) && !is_wildcard ? AF_INET : AF_INET6;
    int descriptor = socket(*family, type | flags, 0);
    if (descriptor < 0 && is_wildcard) {
        *family = AF_INET;
        descriptor = socket(AF_INET, type | flags, 0);
    }
    if (descriptor < 0) return -1;
    if (type == SOCK_STREAM) setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    if (*family == AF_INET6) setsockopt(descriptor, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);

    struct address wanted = is_wildcard ? (struct address){.port = address->port} : *address;
    struct sockaddr_storage storage;
    struct sockaddr *bound = (struct sockaddr *)&storage;
    socklen_t length = (socklen_t)address_to_socket(&wanted, *family, bound);
    if (bind(descriptor, bound, length) == 0 && getsockname(descriptor, bound, &length) == 0 &&
        (type != SOCK_STREAM || listen(descriptor, LISTEN_BACKLOG) == 0)) {
        address->port = address_from_socket(bound).port;
        return descriptor;
    }
    int failure = errno;
    close(descriptor);
    errno = failure;
    return -1;
}

bool socket_has_unsent(int socket) {
    int bytes = 0;
    return ioctl(socket, SIOCOUTQNSD, &bytes) == 0 && bytes > 0;
}
