/* A record's subject is dinger.1.STREAM.KIND.ID-PART. A stream's generation is in its description.
 */
#include "server/cluster/jetstream.h"

#include "proto/schema.h"
#include "proto/text.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/threads.h"
#include "server/store/records.h"
#include "server/store/request_keys.h"

#include <cjson/cJSON.h>
#include <inttypes.h>
#include <string.h>

#define GENERATION "generation "
#define MILLISECOND_NS INT64_C(1000000)
#define DAY_NS (86400000 * MILLISECOND_NS)

enum { REPLICAS_MAX = 3, SUBJECT_BYTES = 96, HEARTBEAT_MS = 5000, UNREAD_BYTES_MAX = 64 << 20 };

static const struct stream_row {
    const char *name, *token;
    bool has_retention; /* It keeps records for `retention_days`, or else for `kept_ns`. */
    int64_t kept_ns;    /* 0 for ever. */
    int64_t records_max, copies_max;
} rows[STREAM_COUNT] = {
    [STREAM_MODERATION] = {"DINGER_MODERATION", "moderation"},
    [STREAM_MATCHES] = {"DINGER_MATCHES", "matches", .has_retention = true},
    /* The broker does not overwrite a copy that it drops, so there is room for a rewritten one. */
    [STREAM_EVENTS] = {"DINGER_EVENTS", "events", .has_retention = true, .copies_max = 2},
    [STREAM_KEYS] = {"DINGER_KEYS", "keys", .kept_ns = REQUEST_KEY_KEPT_MS * MILLISECOND_NS,
                     .records_max = INT64_C(3) * REQUEST_KEYS_MAX},
};

struct jetstream {
    natsOptions *options;
    int32_t retention_days;
    pthread_mutex_t lock; /* Guards the rest. */
    natsConnection *connection;
    int64_t retry_ms;
    bool is_closed;
};

/* The follower mends whatever else libnats reports, and the bus logs a lost broker. */
static void on_error(natsConnection *connection, natsSubscription *subscription, natsStatus status,
                     void *context) {
    (void)subscription, (void)context;
    struct dg_problem problem;
    if (status == NATS_NOT_PERMITTED && !broker_has_permitted(connection, &problem))
        log_line(LOG_LEVEL_ERROR, "nats_refused", 0, 0, "%s", problem.text);
}

struct jetstream *jetstream_create(const struct broker_settings *settings, int32_t retention_days,
                                   struct dg_problem *problem) {
    natsOptions *options = broker_options(settings, problem);
    if (!options) return NULL;
    natsOptions_SetErrorHandler(options, on_error, NULL);
    natsOptions_SetFailRequestsOnDisconnect(options, true);
    struct jetstream *jetstream = must_allocate(sizeof *jetstream);
    *jetstream = (struct jetstream){options, retention_days};
    pthread_mutex_init(&jetstream->lock, NULL);
    return jetstream;
}

void jetstream_close(struct jetstream *jetstream) {
    pthread_mutex_lock(&jetstream->lock);
    jetstream->is_closed = true;
    natsConnection_Close(jetstream->connection);
    pthread_mutex_unlock(&jetstream->lock);
}

void jetstream_destroy(struct jetstream *jetstream) {
    natsConnection_Destroy(jetstream->connection);
    natsOptions_Destroy(jetstream->options);
    pthread_mutex_destroy(&jetstream->lock);
    free(jetstream);
}

/* For the caller to destroy; NULL while the broker is away. A context keeps its connection alive.
 * libnats reconnects by itself, unless it never was connected or has given up. */
static jsCtx *take_context(struct jetstream *jetstream) {
    jsCtx *context = NULL;
    pthread_mutex_lock(&jetstream->lock);
    if (!jetstream->is_closed && natsConnection_IsClosed(jetstream->connection) &&
        clock_read_ms(CLOCK_MONOTONIC) >= jetstream->retry_ms) {
        natsConnection_Destroy(jetstream->connection);
        jetstream->connection = NULL;
        natsConnection_Connect(&jetstream->connection, jetstream->options);
        jetstream->retry_ms = clock_read_ms(CLOCK_MONOTONIC) + BROKER_RETRY_MS;
    }
    if (natsConnection_Status(jetstream->connection) == NATS_CONN_STATUS_CONNECTED)
        natsConnection_JetStream(&context, jetstream->connection,
                                 &(jsOptions){.Wait = BROKER_PATIENCE_MS});
    pthread_mutex_unlock(&jetstream->lock);
    return context;
}

/* Only the broker's own refusals are told, since the rest pass when it is back. */
static void explain(natsStatus status, jsErrCode code, struct dg_problem *problem) {
    *problem = (struct dg_problem){""};
    if (code && code != JSClusterNotAvailErr && code != JSStreamNameExistErr &&
        broker_has_jetstream(status, code, problem))
        dg_problem_set(problem, "%s", nats_GetLastError(NULL));
}

/* ---- The streams ---- */

const char *jetstream_name(enum record_stream stream) {
    return rows[stream].name;
}

static int64_t kept_ns(const struct jetstream *jetstream, const struct stream_row *row) {
    return row->has_retention ? jetstream->retention_days * DAY_NS : row->kept_ns;
}

static int64_t generation_of(const jsStreamInfo *info) {
    const char *text = info->Config->Description;
    if (!text || strncmp(text, GENERATION, strlen(GENERATION)) != 0) return 0;
    int64_t generation = strtoll(text + strlen(GENERATION), NULL, 10);
    return generation > 0 && (double)generation < DG_INT_MAX ? generation : 0;
}

/* A client cannot ask how many brokers there are, so it asks for fewer replicas until they fit. */
static natsStatus create(const struct jetstream *jetstream, jsCtx *context,
                         const struct stream_row *row, const char *description, jsStreamInfo **info,
                         jsErrCode *code) {
    char subject[SUBJECT_BYTES];
    snprintf(subject, sizeof subject, SUBJECT_ROOT "%s.*.*", row->token);
    jsStreamConfig config;
    jsStreamConfig_Init(&config);
    config.Name = row->name;
    config.Description = description;
    config.Subjects = (const char *[]){subject};
    config.SubjectsLen = 1;
    config.MaxAge = kept_ns(jetstream, row);
    if (row->records_max) config.MaxMsgs = row->records_max;
    config.MaxMsgsPerSubject = row->copies_max;
    for (config.Replicas = REPLICAS_MAX;; config.Replicas--) {
        natsStatus status = js_AddStream(info, context, &config, NULL, code);
        bool are_too_many = *code == JSStreamReplicasNotSupportedErr ||
                            *code == JSClusterNoPeersErr || *code == JSInsufficientResourcesErr;
        if (!status || !are_too_many || config.Replicas == 1) return status;
    }
}

/* Whatever else an operator has changed stays as it is. The next look shows what was done. */
static natsStatus update(const struct jetstream *jetstream, jsCtx *context,
                         const struct stream_row *row, const jsStreamInfo *info,
                         const char *description, jsErrCode *code) {
    jsStreamConfig config = *info->Config;
    config.MaxAge = kept_ns(jetstream, row);
    if (description) config.Description = description;
    if (description || config.MaxAge != info->Config->MaxAge)
        return js_UpdateStream(NULL, context, &config, NULL, code);
    if (!info->Cluster || !info->Cluster->Name) return NATS_OK;
    config.Replicas = REPLICAS_MAX;
    while (config.Replicas > info->Config->Replicas &&
           js_UpdateStream(NULL, context, &config, NULL, NULL) != NATS_OK)
        config.Replicas--;
    return NATS_OK;
}

bool jetstream_look(struct jetstream *jetstream, enum record_stream stream,
                    const struct stream_wishes *wishes, struct stream_state *state,
                    struct dg_problem *problem) {
    const struct stream_row *row = &rows[stream];
    char description[48];
    snprintf(description, sizeof description, GENERATION "%" PRId64, wishes->generation);
    *state = (struct stream_state){0};
    jsCtx *context = take_context(jetstream);
    jsStreamInfo *info = NULL;
    jsErrCode code = 0;
    natsStatus status =
        context ? js_GetStreamInfo(&info, context, row->name, NULL, &code) : NATS_NO_SERVER;
    /* Without a leader, a replica may answer with a state that is behind. */
    if (!status && info->Cluster && info->Cluster->Name && !info->Cluster->Leader) {
        status = NATS_TIMEOUT;
    } else if (code == JSStreamNotFoundErr) {
        state->was_missing = true;
        code = 0;
        if (wishes->is_created) status = create(jetstream, context, row, description, &info, &code);
    } else if (!status && (wishes->is_renewed || !generation_of(info))) {
        status = update(jetstream, context, row, info, description, &code);
        jsStreamInfo_Destroy(info);
        info = NULL;
        if (!status) status = js_GetStreamInfo(&info, context, row->name, NULL, &code);
    } else if (!status && wishes->is_adjusted) {
        status = update(jetstream, context, row, info, NULL, &code);
    }
    explain(status, code, problem);
    if (status == NATS_NO_RESPONDERS) broker_has_jetstream(status, code, problem);
    if (!status)
        *state = (struct stream_state){generation_of(info), (int64_t)info->State.LastSeq,
                                       info->State.Msgs == 0, state->was_missing};
    jsStreamInfo_Destroy(info);
    jsCtx_Destroy(context);
    return !status && state->generation;
}

/* ---- Records ---- */

static void write_subject(enum record_kind kind, const char *id, int32_t part,
                          char subject[SUBJECT_BYTES]) {
    snprintf(subject, SUBJECT_BYTES, SUBJECT_ROOT "%s.%s.%s-%d",
             rows[record_kinds[kind].stream].token, record_kinds[kind].name, id, part);
}

static const char *stream_name_of(const struct record *record) {
    return rows[record_kinds[record->kind].stream].name;
}

static bool begins_with_id(const char *text) {
    return strspn(text, "0123456789abcdef") == RECORD_ID_BYTES - 1;
}

bool jetstream_can_carry(const struct record *record) {
    return begins_with_id(record->id) && record->length;
}

bool jetstream_read_record(natsMsg *message, enum record_stream stream, struct record *record) {
    const char *subject = natsMsg_GetSubject(message), *dot = strrchr(subject, '.');
    if (!dot || !begins_with_id(dot + 1)) return false;
    *record = (struct record){.bytes = (uint8_t *)natsMsg_GetData(message),
                              .length = (size_t)natsMsg_GetDataLength(message)};
    memcpy(record->id, dot + 1, RECORD_ID_BYTES - 1);
    for (; record->kind < RECORD_KIND_COUNT; record->kind++) {
        if (record_kinds[record->kind].stream != stream) continue;
        char expected[SUBJECT_BYTES];
        write_subject(record->kind, record->id, 0, expected);
        if (!strcmp(subject, expected))
            return record_kinds[record->kind].apply && jetstream_can_carry(record);
    }
    return false;
}

int64_t jetstream_publish(struct jetstream *jetstream, const struct record *record, int32_t part,
                          int64_t replaces, struct dg_problem *problem) {
    char subject[SUBJECT_BYTES];
    write_subject(record->kind, record->id, part, subject);
    jsCtx *context = take_context(jetstream);
    jsPubAck *acknowledgement = NULL;
    jsErrCode code = 0;
    natsStatus status =
        context ? js_Publish(&acknowledgement, context, subject, record->bytes, (int)record->length,
                             &(jsPubOptions){.ExpectLastSubjectSeq = (uint64_t)replaces}, &code)
                : NATS_NO_SERVER;
    /* libnats takes a stream that is missing for a broker with no JetStream. */
    explain(status, status == NATS_NO_RESPONDERS || code == JSStreamWrongLastSequenceErr ? 0 : code,
            problem);
    int64_t sequence = status ? 0 : (int64_t)acknowledgement->Sequence;
    jsPubAck_Destroy(acknowledgement);
    jsCtx_Destroy(context);
    return sequence;
}

bool jetstream_fetch(struct jetstream *jetstream, struct record *record, int32_t part,
                     int64_t *sequence) {
    char subject[SUBJECT_BYTES];
    write_subject(record->kind, record->id, part, subject);
    jsCtx *context = take_context(jetstream);
    natsMsg *message = NULL;
    jsErrCode code = 0;
    natsStatus status =
        context ? js_GetLastMsg(&message, context, stream_name_of(record), subject, NULL, &code)
                : NATS_NO_SERVER;
    *sequence = status ? 0 : (int64_t)natsMsg_GetSequence(message);
    record->length = status ? 0 : (size_t)natsMsg_GetDataLength(message);
    record->bytes = record->length ? memcpy(must_resize(NULL, record->length),
                                            natsMsg_GetData(message), record->length)
                                   : NULL;
    natsMsg_Destroy(message);
    jsCtx_Destroy(context);
    return !status || code == JSNoMessageFoundErr;
}

/* The sequence number of the subject's oldest copy; 0 if it has none, and -1 on failure. libnats
 * has this request only for streams whose replicas may answer it, and those may be behind. */
static int64_t find_oldest(struct jetstream *jetstream, const char *stream, const char *subject) {
    char api[SUBJECT_BYTES], request[2 * SUBJECT_BYTES];
    snprintf(api, sizeof api, "$JS.API.STREAM.MSG.GET.%s", stream);
    snprintf(request, sizeof request, "{\"seq\":1,\"next_by_subj\":\"%s\"}", subject);
    pthread_mutex_lock(&jetstream->lock);
    natsConnection *connection = jetstream->connection;
    jsCtx *hold = NULL; /* Keeps the connection alive. */
    natsStatus status = natsConnection_JetStream(&hold, connection, NULL);
    pthread_mutex_unlock(&jetstream->lock);
    natsMsg *reply = NULL;
    if (!status)
        status = natsConnection_RequestString(&reply, connection, api, request, BROKER_PATIENCE_MS);
    cJSON *json = status ? NULL
                         : cJSON_ParseWithLength(natsMsg_GetData(reply),
                                                 (size_t)natsMsg_GetDataLength(reply));
    double sequence = cJSON_GetNumberValue(
               cJSON_GetObjectItem(cJSON_GetObjectItem(json, "message"), "seq")),
           code = cJSON_GetNumberValue(
               cJSON_GetObjectItem(cJSON_GetObjectItem(json, "error"), "err_code"));
    cJSON_Delete(json);
    natsMsg_Destroy(reply);
    jsCtx_Destroy(hold);
    return sequence >= 1 && sequence < DG_INT_MAX ? (int64_t)sequence
           : code == JSNoMessageFoundErr          ? 0
                                                  : -1;
}

bool jetstream_erase_before(struct jetstream *jetstream, const struct record *record, int32_t part,
                            int64_t sequence, struct dg_problem *problem) {
    char subject[SUBJECT_BYTES];
    write_subject(record->kind, record->id, part, subject);
    const char *stream = stream_name_of(record);
    jsCtx *context = take_context(jetstream);
    natsStatus status = context ? NATS_OK : NATS_NO_SERVER;
    jsErrCode code = 0;
    int64_t oldest = -1;
    while (!status && (oldest = find_oldest(jetstream, stream, subject)) > 0 && oldest < sequence)
        status = js_EraseMsg(context, stream, (uint64_t)oldest, NULL, &code);
    explain(status, code, problem);
    /* Another node may have erased it first, and then nothing is wrong. */
    if (problem->text[0] && find_oldest(jetstream, stream, subject) != oldest)
        problem->text[0] = '\0';
    jsCtx_Destroy(context);
    return !status && oldest >= 0;
}

bool jetstream_has_deleted(struct jetstream *jetstream, enum record_stream stream,
                           int64_t sequence) {
    jsCtx *context = take_context(jetstream);
    natsMsg *message = NULL;
    jsErrCode code = 0;
    if (context) js_GetMsg(&message, context, rows[stream].name, (uint64_t)sequence, NULL, &code);
    natsMsg_Destroy(message);
    jsCtx_Destroy(context);
    return code == JSNoMessageFoundErr;
}

int64_t jetstream_stamp(const char *id) {
    char digits[16];
    DG_TEXT_COPY(digits, id);
    return strtoll(digits, NULL, 16);
}

bool jetstream_check(struct jetstream *jetstream, enum record_stream stream, int64_t sequence,
                     int64_t stamp, bool *is_replaced) {
    jsCtx *context = take_context(jetstream);
    natsMsg *message = NULL;
    jsErrCode code = 0;
    if (context) js_GetMsg(&message, context, rows[stream].name, (uint64_t)sequence, NULL, &code);
    const char *dot = message ? strrchr(natsMsg_GetSubject(message), '.') : NULL;
    *is_replaced = dot && jetstream_stamp(dot + 1) != stamp;
    bool answered = message || code == JSNoMessageFoundErr;
    natsMsg_Destroy(message);
    jsCtx_Destroy(context);
    return answered;
}

/* This is NATS's ordered consumer, without libnats's own repair of gaps. That repair could carry on
 * in a stream that was deleted and made again, at a sequence number of the old one. */
natsSubscription *jetstream_subscribe(struct jetstream *jetstream, enum record_stream stream,
                                      int64_t sequence) {
    jsSubOptions options;
    jsSubOptions_Init(&options);
    options.Stream = rows[stream].name;
    options.Config.DeliverPolicy = js_DeliverByStartSequence;
    options.Config.OptStartSeq = (uint64_t)sequence;
    options.Config.AckPolicy = js_AckNone;
    options.Config.FlowControl = true;
    options.Config.Heartbeat = HEARTBEAT_MS * MILLISECOND_NS;
    options.Config.MemoryStorage = true;
    options.Config.Replicas = 1;
    char subject[SUBJECT_BYTES];
    snprintf(subject, sizeof subject, SUBJECT_ROOT "%s.*.*", rows[stream].token);
    jsCtx *context = take_context(jetstream);
    natsSubscription *subscription = NULL;
    if (context && !js_SubscribeSync(&subscription, context, subject, NULL, &options, NULL))
        natsSubscription_SetPendingLimits(subscription, -1, UNREAD_BYTES_MAX);
    jsCtx_Destroy(context);
    return subscription;
}
