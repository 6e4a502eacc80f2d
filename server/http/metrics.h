/* The server's gauges, counters and latencies, for Prometheus and for `dinger top`. */
#ifndef DG_SERVER_METRICS_H
#define DG_SERVER_METRICS_H

#include "server/http/api.h"

#include <stdio.h>

void metrics_write_prometheus(const struct api *api, FILE *out);
/* Adds the same metrics to a JSON object that the caller has opened. */
void metrics_write_json_fields(const struct api *api, struct dg_buffer *out);

#endif
