/* IP addresses of either family, and the text that names a server. */
#ifndef DG_CLIENT_ADDRESS_H
#define DG_CLIENT_ADDRESS_H

#include "proto/problem.h"

#include <stddef.h>
#include <stdint.h>

enum { DG_DEFAULT_PORT = 7420, DG_HTTP_PORT = 80, DG_HOST_BYTES = 256, DG_URL_PATH_BYTES = 256 };
enum dg_family { DG_FAMILY_NONE, DG_FAMILY_IPV4, DG_FAMILY_IPV6 };

struct dg_ip {
    enum dg_family family;
    uint32_t scope;    /* The interface of a link-local IPv6 address. */
    uint8_t bytes[16]; /* In network order. IPv4 takes the first four. */
};

/* At most one address of each family, in the order that the system prefers. */
struct dg_ips {
    int32_t count;
    struct dg_ip items[2];
};

struct sockaddr;
struct sockaddr_storage;

/* False unless the text is a literal address, with no brackets. */
bool dg_ip_parse(const char *text, struct dg_ip *ip);
bool dg_ip_is_loopback(const struct dg_ip *ip);
/* Its family is DG_FAMILY_NONE if the address is of another kind. */
struct dg_ip dg_ip_from_socket(const struct sockaddr *address);
/* Returns the length that it filled. */
size_t dg_ip_to_socket(const struct dg_ip *ip, uint16_t port, struct sockaddr_storage *address);

/* Reads HOST or HOST:PORT, with an IPv6 host in brackets. `port` holds the default beforehand. */
bool dg_authority_parse(const char *text, char host[DG_HOST_BYTES], uint16_t *port,
                        struct dg_problem *problem);
/* Reads ws://HOST:PORT/PATH. `path` holds the default beforehand. Host and path are then safe to
 * put in an HTTP request. */
bool dg_websocket_url_parse(const char *text, char host[DG_HOST_BYTES], uint16_t *port,
                            char path[DG_URL_PATH_BYTES], struct dg_problem *problem);

#endif
