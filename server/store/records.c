#include "server/store/records.h"

#include "server/store/request_keys.h"

static const struct kind {
    enum record_outcome (*apply)(const struct transaction *, const struct record *);
} kinds[RECORD_KIND_COUNT] = {
    [RECORD_REQUEST_KEY] = {request_key_apply},
};

void records_add(const struct transaction *transaction, const struct record *record) {
    kinds[record->kind].apply(transaction, record);
}
