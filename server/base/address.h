/* IP addresses and ranges. IPv4 is held in its IPv6-mapped form, so one type serves both. */
#ifndef DG_SERVER_ADDRESS_H
#define DG_SERVER_ADDRESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct sockaddr;

enum { ADDRESS_TEXT_BYTES = 56 };

struct ip {
    uint8_t bytes[16];
};

struct address {
    struct ip ip;
    uint16_t port;
};

struct ip_range {
    struct ip first;
    int32_t prefix_bits; /* Of the 128. */
};

bool ip_parse(const char *text, struct ip *ip);
void ip_format(const struct ip *ip, char text[ADDRESS_TEXT_BYTES]);
bool ip_is_v4(const struct ip *ip);
struct ip ip_from_v4(const void *four_bytes);
const uint8_t *ip_v4_bytes(const struct ip *ip);
bool ip_is_loopback(const struct ip *ip);
/* 0.0.0.0 or ::. */
bool ip_is_wildcard(const struct ip *ip);
/* What per-address limits count by: an IPv4 address, or an IPv6 /64. */
struct ip ip_subscriber(const struct ip *ip);

/* CIDR notation, or one address. */
bool ip_range_parse(const char *text, struct ip_range *range);
bool ip_ranges_contain(const struct ip_range *ranges, size_t count, const struct ip *ip);

struct address address_from_socket(const struct sockaddr *socket_address);
/* Fills a sockaddr_in for AF_INET or a sockaddr_in6 for AF_INET6, and returns its length. */
size_t address_to_socket(const struct address *address, int family, struct sockaddr *out);
void address_format(const struct address *address, char text[ADDRESS_TEXT_BYTES]);
/* Returns a non-blocking SOCK_DGRAM socket or a listening SOCK_STREAM one, gives `address` its real
 * port and sets the socket's `family`; or returns -1 with errno set. Either wildcard serves IPv4
 * and, where the machine has it, IPv6. */
int address_bind(struct address *address, int type, int *family);

/* Whether the kernel holds bytes for a TCP socket that it cannot send yet. */
bool socket_has_unsent(int socket);

#endif
