/* Making and freeing a client, and reading its state. */
#include "client-stub/lib/client_parts.h"
#include "proto/text.h"

#include <math.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

_Static_assert((int)DG_CLIENT_KEY_TEXT_BYTES == (int)DG_KEY_TEXT_BYTES, "a key's text fits");

bool dg_client_options_default(struct dg_client_options *options, int32_t abi) {
    if (abi != DG_ABI_VERSION) return false;
    *options = (struct dg_client_options){
        .server = "127.0.0.1:7420",
        .connect_timeout_ms = 10000,
        .reconnect_timeout_ms = 180000,
        .resimulate = true,
    };
    return true;
}

static bool take_applicant(struct dg_applicant *applicant, const struct dg_client_options *options,
                           struct dg_problem *problem) {
    applicant->traits = options->traits;
    if (options->traits.batter_curve == 0) applicant->traits.batter_curve = 1;
    if (!isfinite(options->traits.batter_curve)) {
        return dg_problem_set(problem, "batter_curve: is not a number");
    }
    return DG_TAKE_TEXT(applicant->name, options->name, "name", problem) &&
           DG_TAKE_TEXT(applicant->data, options->data, "data", problem) &&
           DG_TAKE_TEXT(applicant->ticket, options->ticket, "ticket", problem);
}

static bool take_link_options(struct dg_link *link, const struct dg_client_options *options,
                              struct dg_problem *problem) {
    const char *source = options->source_address;
    link->dialect = options->json ? DG_DIALECT_JSON : DG_DIALECT_BINARY;
    link->drop_share = options->drop_share;
    if (!(options->drop_share >= 0 && options->drop_share <= 1)) {
        return dg_problem_set(problem, "drop_share: %g is outside 0 to 1", options->drop_share);
    }
    if (source && *source && enet_address_set_host_ip(&link->source, source) != 0) {
        return dg_problem_set(problem, "source_address: \"%s\" is not an IPv4 address", source);
    }
    return true;
}

static bool configure(struct dg_client *client, const struct dg_client_options *options,
                      struct dg_problem *problem) {
    if (options->connect_timeout_ms <= 0 || options->reconnect_timeout_ms < 0) {
        return dg_problem_set(problem, "connect_timeout_ms must be above 0, and "
                                       "reconnect_timeout_ms at least 0");
    }
    client->session.connect_timeout_ms = options->connect_timeout_ms;
    client->session.reconnect_timeout_ms = options->reconnect_timeout_ms;
    client->load = options->load;
    client->now_ms = dg_client_now_ms(client);
    if (options->seeded) {
        memcpy(client->random_state, options->seed, sizeof client->random_state);
    } else {
        randombytes_buf(client->random_state, sizeof client->random_state);
    }
    if (options->resimulate) {
        client->ball.flight = malloc(sizeof *client->ball.flight);
        if (!client->ball.flight) return dg_problem_set(problem, "out of memory");
    }
    return take_applicant(&client->applicant, options, problem) &&
           take_link_options(&client->link, options, problem) &&
           dg_route_init(&client->route, options, problem);
}

static struct dg_client *fail(char *problem, const char *text) {
    if (problem) dg_text_copy(problem, DG_CLIENT_TEXT_BYTES, text);
    return NULL;
}

struct dg_client *dg_client_open(const struct dg_client_options *options, char *problem) {
    struct dg_client *client = calloc(1, sizeof *client);
    if (!client) return fail(problem, "out of memory");
    if (sodium_init() < 0 || enet_initialize() != 0) {
        free(client);
        return fail(problem, "libsodium or ENet could not start");
    }
    struct dg_problem cause;
    if (configure(client, options, &cause)) return client;
    dg_client_close(client);
    return fail(problem, cause.text);
}

void dg_client_close(struct dg_client *client) {
    if (!client) return;
    dg_link_destroy(&client->link);
    dg_lookup_release(client->route.lookup);
    enet_deinitialize();
    free(client->ball.flight);
    sodium_memzero(client, sizeof *client);
    free(client);
}

const char *dg_client_problem(const struct dg_client *client) {
    return client->problem.text;
}

int32_t dg_client_state(const struct dg_client *client) {
    return client->session.leaving ? DG_STATE_LEAVING : (int32_t)client->session.state;
}

const struct dg_seat *dg_client_seat(const struct dg_client *client) {
    return &client->seat;
}

const struct dg_match *dg_client_match(const struct dg_client *client) {
    return &client->match;
}

const struct dg_setup *dg_client_setup(const struct dg_client *client) {
    return &client->setup;
}

const struct dg_client_stats *dg_client_stats(const struct dg_client *client) {
    return &client->stats;
}

bool dg_client_server_key(const struct dg_client *client, char *key) {
    if (client->route.home.has_key) dg_key_format(client->route.home.key, key);
    return client->route.home.has_key;
}
