/* The server's gauges, counters and latencies, for Prometheus and for `dinger top`. */
#ifndef DG_SERVER_FIGURES_H
#define DG_SERVER_FIGURES_H

#include "server/http/api.h"

#include <stdio.h>

void figures_write_prometheus(const struct api *api, FILE *out);
void figures_write_json_fields(const struct api *api, struct dg_buffer *out);

#endif
