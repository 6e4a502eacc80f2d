/* What the process asks of the system around it. */
#ifndef DG_SERVER_PROCESS_H
#define DG_SERVER_PROCESS_H

#include <stdint.h>

/* Makes a closed pipe or a file size limit an error to handle, where it would end the process. */
void process_ignore_write_signals(void);
/* Raises the limit on open files as far as it may go, and returns it. */
int64_t process_raise_file_limit(void);
/* Sends systemd a state such as "READY=1", if systemd is listening. */
void process_notify(const char *state);

#endif
