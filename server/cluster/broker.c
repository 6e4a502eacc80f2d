#include "server/cluster/broker.h"

#include "server/base/memory.h"
#include "server/store/record.h"

#include <string.h>

/* A comma or a space ends a URL, unless it comes before the URL's own @ and so is in a password. */
static size_t url_length(const char *url) {
    size_t length = strcspn(url, ", ");
    const char *at = strchr(url, '@'), *next_scheme = strstr(url + length, "://");
    if (!at || (next_scheme && next_scheme < at)) return length;
    return (size_t)(at - url) + strcspn(at, ", ");
}

static natsStatus set_servers(natsOptions *options, const char *urls) {
    char **servers = must_allocate((strlen(urls) + 1) * sizeof *servers);
    int count = 0;
    for (; *(urls += strspn(urls, ", ")); urls += url_length(urls))
        servers[count++] = must_have(strndup(urls, url_length(urls)));
    natsStatus status = natsOptions_SetServers(options, (const char **)servers, count);
    while (count > 0) free(servers[--count]);
    free(servers);
    return status;
}

static natsStatus set_security(natsOptions *options, const struct broker_settings *given) {
    natsStatus status = NATS_OK;
    /* With a tls:// URL, never fall back to the clear because a broker says that it has no TLS. */
    if (*given->ca_file || *given->certificate_file || strcasestr(given->url, "tls://")) {
        status = natsOptions_SetSecure(options, true);
    }
    if (!status && *given->ca_file)
        status = natsOptions_LoadCATrustedCertificates(options, given->ca_file);
    if (!status && *given->certificate_file) {
        status =
            natsOptions_LoadCertificatesChain(options, given->certificate_file, given->key_file);
    }
    if (!status && *given->credentials_file) {
        status = natsOptions_SetUserCredentialsFromFiles(options, given->credentials_file, NULL);
    }
    return status;
}

natsOptions *broker_options(const struct broker_settings *settings, struct dg_problem *problem) {
    natsOptions *options = NULL;
    natsStatus status = natsOptions_Create(&options);
    if (!status) status = set_servers(options, settings->url);
    if (!status) status = set_security(options, settings);
    if (status) {
        /* libnats's own sentence may quote the URL, password and all, so only its code is told. */
        dg_problem_set(problem, "the URL, or a file of its settings, is not usable: %s",
                       natsStatus_GetText(status));
        natsOptions_Destroy(options);
        return NULL;
    }
    natsOptions_SetName(options, "dingerd");
    natsOptions_SetSendAsap(options, true);
    natsOptions_SetMaxReconnect(options, INT32_MAX);
    natsOptions_SetReconnectWait(options, BROKER_RETRY_MS);
    natsOptions_SetTimeout(options, BROKER_PATIENCE_MS);
    natsOptions_SetWriteDeadline(options, BROKER_PATIENCE_MS);
    natsOptions_SetPingInterval(options, BROKER_PATIENCE_MS);
    return options;
}

bool broker_has_accepted(natsStatus status, struct dg_problem *problem) {
    /* The last is what a proxy with no broker behind it gives. */
    bool is_away = status == NATS_NO_SERVER || status == NATS_TIMEOUT || status == NATS_IO_ERROR ||
                   status == NATS_CONNECTION_CLOSED;
    return !status || is_away ||
           dg_problem_set(problem, "cannot connect: %s; check this node's login and TLS settings",
                          natsStatus_GetText(status));
}

bool broker_has_permitted(natsConnection *connection, struct dg_problem *problem) {
    const char *text = "";
    return natsConnection_GetLastError(connection, &text) != NATS_NOT_PERMITTED ||
           dg_problem_set(problem,
                          "%.110s; let this NATS user publish to dinger.> and $JS.>, and subscribe "
                          "to dinger.> and _INBOX.>",
                          text);
}

bool broker_has_jetstream(natsStatus status, jsErrCode code, struct dg_problem *problem) {
    if (code == JSNotEnabledForAccountErr || code == JSNotEnabledErr ||
        status == NATS_NO_RESPONDERS)
        return dg_problem_set(problem,
                              "the broker has no JetStream for this user; start nats-server "
                              "with --jetstream, and enable it for the user's account");
    return true;
}

/* No node reads an empty message, and no stream takes these subjects. A refusal comes some time
 * after its cause, but before the answer to a flush. */
static bool check_permissions(natsConnection *connection, struct dg_problem *problem) {
    static const char *const read[] = {SUBJECT_HEARTBEATS, SUBJECT_NODE "probe",
                                       SUBJECT_ROOM "probe", "_INBOX.probe"};
    static const char *const written[] = {SUBJECT_HEARTBEATS,
                                          SUBJECT_NODE "probe",
                                          SUBJECT_ROOM "probe",
                                          SUBJECT_ROOT "moderation.probe",
                                          SUBJECT_ROOT "matches.probe",
                                          SUBJECT_ROOT "events.probe",
                                          SUBJECT_ROOT "keys.probe",
                                          "$JS.API.INFO",
                                          "$JS.API.STREAM.INFO.DINGER_MATCHES",
                                          "$JS.API.STREAM.MSG.GET.DINGER_EVENTS",
                                          "$JS.FC.DINGER_MATCHES.probe.probe"};
    for (size_t i = 0; i < sizeof read / sizeof *read; i++) {
        natsSubscription *subscription = NULL;
        natsConnection_SubscribeSync(&subscription, connection, read[i]);
        natsSubscription_Destroy(subscription);
    }
    for (size_t i = 0; i < sizeof written / sizeof *written; i++)
        natsConnection_Publish(connection, written[i], NULL, 0);
    natsConnection_FlushTimeout(connection, BROKER_PATIENCE_MS);
    return broker_has_permitted(connection, problem);
}

static bool check_jetstream(natsConnection *connection, struct dg_problem *problem) {
    jsCtx *context = NULL;
    jsAccountInfo *account = NULL;
    jsErrCode code = 0;
    natsStatus status =
        natsConnection_JetStream(&context, connection, &(jsOptions){.Wait = BROKER_PATIENCE_MS});
    if (!status) status = js_GetAccountInfo(&account, context, NULL, &code);
    jsAccountInfo_Destroy(account);
    jsCtx_Destroy(context);
    return broker_has_jetstream(status, code, problem);
}

/* Without a handler, libnats prints to standard error. */
static void ignore_error(natsConnection *connection, natsSubscription *subscription,
                         natsStatus status, void *context) {
    (void)connection, (void)subscription, (void)status, (void)context;
}

bool broker_check(const struct broker_settings *settings, struct dg_problem *problem) {
    natsOptions *options = broker_options(settings, problem);
    if (!options) return false;
    natsOptions_SetErrorHandler(options, ignore_error, NULL);
    natsConnection *connection = NULL;
    natsStatus status = natsConnection_Connect(&connection, options);
    natsOptions_Destroy(options);
    if (status) return broker_has_accepted(status, problem);
    bool passes = (natsConnection_GetMaxPayload(connection) >= RECORD_BYTES_MAX ||
                   dg_problem_set(problem, "raise the broker's max_payload to its default, 1MB")) &&
                  check_permissions(connection, problem) && check_jetstream(connection, problem);
    natsConnection_Destroy(connection);
    return passes;
}
