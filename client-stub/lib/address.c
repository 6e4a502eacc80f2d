#include "client-stub/lib/address.h"

#include "proto/text.h"

#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include <ws2tcpip.h>
#else
#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>
#endif

bool dg_ip_parse(const char *text, struct dg_ip *ip) {
    struct dg_ip read = {strchr(text, ':') ? DG_FAMILY_IPV6 : DG_FAMILY_IPV4};
    if (inet_pton(read.family == DG_FAMILY_IPV6 ? AF_INET6 : AF_INET, text, read.bytes) != 1) {
        return false;
    }
    *ip = read;
    return true;
}

bool dg_ip_is_loopback(const struct dg_ip *ip) {
    static const uint8_t ipv6_loopback[sizeof ip->bytes] = {[15] = 1};
    if (ip->family == DG_FAMILY_IPV4) return ip->bytes[0] == 127;
    return !memcmp(ip->bytes, ipv6_loopback, sizeof ip->bytes);
}

struct dg_ip dg_ip_from_socket(const struct sockaddr *address) {
    struct dg_ip ip = {DG_FAMILY_NONE};
    if (address->sa_family == AF_INET) {
        ip.family = DG_FAMILY_IPV4;
        memcpy(ip.bytes, &((const struct sockaddr_in *)address)->sin_addr, sizeof(struct in_addr));
    } else if (address->sa_family == AF_INET6) {
        const struct sockaddr_in6 *ipv6 = (const struct sockaddr_in6 *)address;
        ip = (struct dg_ip){DG_FAMILY_IPV6, ipv6->sin6_scope_id};
        memcpy(ip.bytes, &ipv6->sin6_addr, sizeof ip.bytes);
    }
    return ip;
}

size_t dg_ip_to_socket(const struct dg_ip *ip, uint16_t port, struct sockaddr_storage *address) {
    if (ip->family == DG_FAMILY_IPV4) {
        struct sockaddr_in ipv4 = {.sin_family = AF_INET, .sin_port = htons(port)};
        memcpy(&ipv4.sin_addr, ip->bytes, sizeof ipv4.sin_addr);
        memcpy(address, &ipv4, sizeof ipv4);
        return sizeof ipv4;
    }
    struct sockaddr_in6 ipv6 = {
        .sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_scope_id = ip->scope};
    memcpy(&ipv6.sin6_addr, ip->bytes, sizeof ipv6.sin6_addr);
    memcpy(address, &ipv6, sizeof ipv6);
    return sizeof ipv6;
}

/* No space or control character, either of which could end a line of an HTTP request. */
static bool is_one_word(const char *text) {
    while ((uint8_t)*text > ' ' && *text != '\x7f') text++;
    return *text == '\0';
}

bool dg_authority_parse(const char *text, char host[DG_HOST_BYTES], uint16_t *port,
                        struct dg_problem *problem) {
    bool has_brackets = *text == '[';
    const char *start = text + has_brackets;
    size_t length = strcspn(start, has_brackets ? "]" : ":");
    const char *rest = start + length + (start[length] == ']');
    if (length >= DG_HOST_BYTES || !is_one_word(text) || (has_brackets && start[length] != ']') ||
        (*rest && strrchr(rest, ':') != rest)) {
        return dg_problem_set(problem, "\"%s\" is not HOST:PORT, or [ADDRESS]:PORT for IPv6", text);
    }
    memcpy(host, start, length);
    host[length] = '\0';
    if (!*rest) return true;
    char *end;
    long number = strtol(rest + 1, &end, 10);
    if (*end != '\0' || number < 1 || number > UINT16_MAX) {
        return dg_problem_set(problem, "the port in \"%s\" is not from 1 to 65535", text);
    }
    *port = (uint16_t)number;
    return true;
}

bool dg_websocket_url_parse(const char *text, char host[DG_HOST_BYTES], uint16_t *port,
                            char path[DG_URL_PATH_BYTES], struct dg_problem *problem) {
    static const char scheme[] = "ws://";
    if (strncmp(text, scheme, strlen(scheme)) != 0) {
        const char *reason = "libdinger encrypts by itself, and speaks no TLS";
        return dg_problem_set(problem, "\"%s\" must begin with ws://: %s", text, reason);
    }
    char authority[DG_HOST_BYTES];
    const char *start = text + strlen(scheme);
    size_t length = strcspn(start, "/");
    if (length == 0 || length >= sizeof authority || strlen(start + length) >= DG_URL_PATH_BYTES ||
        !is_one_word(text)) {
        return dg_problem_set(problem, "\"%s\" is not ws://HOST:PORT/PATH", text);
    }
    memcpy(authority, start, length);
    authority[length] = '\0';
    if (start[length]) dg_text_copy(path, DG_URL_PATH_BYTES, start + length);
    *port = DG_HTTP_PORT;
    return dg_authority_parse(authority, host, port, problem);
}
