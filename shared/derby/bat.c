/* Bat spin: how a moving bat deflects the ball, and how its speed is measured. */
#include "dinger/derby.h"
#include "shared/exact.h"

#define DEAD_SPEED 0.3
#define DEGREES_PER_TOP_SPEED 50

/* The frame at which the bat last changed direction, or 0. A pause is not a change of direction. */
static int32_t last_reversal(const double *frames, int32_t count) {
    int32_t reversal = 0;
    double direction = 0;
    for (int32_t i = 0; i < count; i++) {
        if ((frames[i] < 0 && direction > 0) || (frames[i] > 0 && direction < 0)) reversal = i;
        if (frames[i] != 0) direction = frames[i];
    }
    return reversal;
}

void dg_bat_track(struct dg_bat_tracker *tracker, double move) {
    double frames[DG_BAT_FRAMES_MAX + 1];
    int32_t count = (int32_t)dg_clamp(tracker->count, 0, DG_BAT_FRAMES_MAX);
    for (int32_t i = 0; i < count; i++) frames[i] = tracker->frames[i];
    frames[count++] = isnan(move) ? 0 : dg_clamp(move, -1, 1);

    int32_t first = last_reversal(frames, count);
    if (count - first > DG_BAT_FRAMES_MAX) first++;
    *tracker = (struct dg_bat_tracker){.count = count - first};
    for (int32_t i = first; i < count; i++) tracker->frames[i - first] = frames[i];
}

double dg_bat_speed(const double *frames, int32_t count) {
    if (count <= 0) return 0;
    int32_t first = last_reversal(frames, count);
    double sum = 0;
    for (int32_t i = first; i < count; i++) sum += frames[i];
    return sum / (count - first);
}

double dg_bat_deflect(double heading_in_deg, double bat_speed) {
    double turn_deg =
        DEGREES_PER_TOP_SPEED * (dg_clamp(dg_abs(bat_speed), DEAD_SPEED, 1) - DEAD_SPEED);
    return dg_clamp(360 - heading_in_deg + (bat_speed < 0 ? turn_deg : -turn_deg), 190, 350);
}
