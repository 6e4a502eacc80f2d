/* Tells people and programs where a server that has just started can be reached. */
#ifndef DG_SERVER_ADDRESSES_H
#define DG_SERVER_ADDRESSES_H

#include "server/config/config.h"

/* Each takes a configuration whose endpoints have their real ports. */

/* The public URL, or else one made of an address by which others can reach the web port. */
void addresses_web_url(const struct config *config, char url[DG_URL_BYTES]);
/* Whether other machines can reach the game's port but not the web port. */
bool addresses_web_is_hidden(const struct config *config);
/* Where other nodes send clients. The game's address is what is advertised, or else the bound one,
 * in which a wildcard stands for this machine's first address beyond loopback. */
struct dg_node_address addresses_node(const struct config *config,
                                      const uint8_t public_key[DG_KEY_BYTES]);
/* Prints the addresses on standard output, and writes them to the data folder for `dinger`. */
bool addresses_publish(const struct config *config, const uint8_t public_key[DG_KEY_BYTES],
                       struct dg_problem *problem);

#endif
