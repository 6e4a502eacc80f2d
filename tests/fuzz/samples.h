/* One valid message of every kind, from which the fuzz targets make their seeds. */
#ifndef DG_TESTS_FUZZ_SAMPLES_H
#define DG_TESTS_FUZZ_SAMPLES_H

#include "proto/messages.h"

#define SAMPLE_CODE "00ABCDEFGH"
#define SAMPLE_TOKEN "00ffeeddccbbaa99887766554433221100"

enum { SAMPLE_EVENTS = 6 };

/* These return false past the last. */
bool sample_request(int32_t game, int32_t index, struct dg_request *request);
/* A short match of two players, whose `seq` is the index plus one. */
bool sample_event(int32_t game, int32_t index, struct dg_event *event);
/* A `joined` in an empty lobby, the match's events, and then the other replies. */
bool sample_reply(int32_t game, int32_t index, struct dg_reply *reply);

#endif
