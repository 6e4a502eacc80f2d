#include "shared/game_fields.h"

static const struct dg_field vec3_fields[] = {
    {DG_THOUSANDTHS(struct dg_vec3, x, -10000, 10000), .doc = "To the right."},
    {DG_THOUSANDTHS(struct dg_vec3, y, -10000, 10000), .doc = "Up."},
    {DG_THOUSANDTHS(struct dg_vec3, z, -10000, 10000), .doc = "Toward centre field, or downfield."},
};
const struct dg_schema dg_vec3_schema = {DG_SCHEMA("vector", vec3_fields)};

const char *const dg_authority_names[] = {"server", "client", NULL};
