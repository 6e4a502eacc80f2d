/* A second socket on the game's port, to which the kernel steers receipts: datagrams that hold only
 * one acknowledgement or one ping. They carry no message, so they need not wake the server. */
#ifndef DG_SERVER_RECEIPTS_H
#define DG_SERVER_RECEIPTS_H

/* Takes the bound socket, and returns the new one. -1 if the system cannot steer, as in some
 * sandboxes; the first socket then gets everything. */
int receipts_open_socket(int first);

#endif
