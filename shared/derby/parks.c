/* The built-in parks. */
#include "shared/derby/derby.h"

#include <string.h>

void dg_park_blank(union dg_place *place) {
    memset(place, 0, sizeof *place);
    place->park.gravity_scale = 1;
    place->park.air_density = 1;
}

static void set_wall(struct dg_park *park, const struct dg_wall_point *points, size_t bytes) {
    memset(park->wall, 0, sizeof park->wall);
    memcpy(park->wall, points, bytes);
    park->wall_count = (int32_t)(bytes / sizeof *points);
}

static void set_target(struct dg_park *park, const struct dg_park_target *target) {
    memcpy(&park->targets[0], target, sizeof *target);
    park->target_count = 1;
}

/* The other parks are made by changing this one. */
static void build_classic(struct dg_park *park) {
    static const struct dg_wall_point wall[] = {
        {-45, 330, 10}, {-22.5, 375, 10}, {0, 400, 10}, {22.5, 375, 10}, {45, 330, 10}};
    static const struct dg_stands stands = {
        .gap_ft = 25, .steps = 12, .step_depth_ft = 8, .step_rise_ft = 3};
    static const struct dg_park_target bell = {"bell", 500, -38, 380, 12, 12};
    set_wall(park, wall, sizeof wall);
    set_target(park, &bell);
    park->has_stands = park->has_scoreboard = true;
    memcpy(&park->stands, &stands, sizeof stands);
    park->scoreboard = (struct dg_scoreboard){
        .spray_deg = 0, .distance_ft = 430, .width_ft = 60, .bottom_ft = 12, .top_ft = 60};
}

/* A stiff breeze out to right, where a buoy floats beyond a short porch. */
static void build_windy(struct dg_park *park) {
    static const struct dg_wall_point wall[] = {{-45, 340, 8}, {-20, 385, 8}, {0, 410, 8},
                                                {20, 420, 16}, {32, 375, 24}, {45, 320, 24}};
    static const struct dg_park_target buoy = {"buoy", 750, 36, 455, 4, 14};
    set_wall(park, wall, sizeof wall);
    set_target(park, &buoy);
    park->has_stands = false;
    memset(&park->stands, 0, sizeof park->stands);
    park->wind_mph = 16;
    park->wind_toward_deg = 35;
    park->scoreboard.spray_deg = -8;
    park->scoreboard.distance_ft = 450;
}

/* Left field is short, but only a high fly gets over it. */
static void build_tower(struct dg_park *park) {
    static const struct dg_wall_point wall[] = {{-45, 305, 45}, {-12, 365, 45}, {-11, 385, 14},
                                                {8, 415, 14},   {28, 380, 6},   {45, 315, 6}};
    static const struct dg_park_target lamp = {"lamp", 600, -30, 350, 62, 10};
    set_wall(park, wall, sizeof wall);
    set_target(park, &lamp);
    park->scoreboard.spray_deg = 14;
    park->scoreboard.distance_ft = 435;
}

static void build_thin_air(struct dg_park *park) {
    static const struct dg_wall_point wall[] = {
        {-45, 347, 12}, {-22.5, 390, 8}, {0, 415, 8}, {22.5, 385, 16}, {45, 350, 16}};
    static const struct dg_park_target pine = {"pine", 500, 12, 440, 16, 12};
    set_wall(park, wall, sizeof wall);
    set_target(park, &pine);
    park->flight = DG_FLIGHT_REALISTIC;
    park->air_density = 0.82;
    park->scoreboard.spray_deg = -25;
    park->scoreboard.distance_ft = 440;
}

static void build_moon(struct dg_park *park) {
    park->gravity_scale = 0.165;
}

bool dg_park_builtin(int32_t index, union dg_place *place) {
    static const struct {
        char name[DG_PLACE_NAME_BYTES];
        void (*rebuild)(struct dg_park *park);
    } parks[] = {
        {"classic", NULL},      {"windy", build_windy},
        {"tower", build_tower}, {"thin-air", build_thin_air},
        {"moon", build_moon},
    };
    if (index < 0 || (size_t)index >= sizeof parks / sizeof parks[0]) return false;
    dg_park_blank(place);
    memcpy(place->name, parks[index].name, DG_PLACE_NAME_BYTES);
    build_classic(&place->park);
    if (parks[index].rebuild) parks[index].rebuild(&place->park);
    return true;
}
