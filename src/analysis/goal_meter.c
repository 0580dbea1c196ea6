#include "analysis/goal_meter.h"

#include <glib.h>

void goal_meter_move(struct goal_meter *meter, int64_t time_s, double value, double goal)
{
    if (meter->moves == 0)
        *meter = (struct goal_meter){.first_s = time_s, .lowest = value, .highest = value};
    meter->under_goal_s = goal_meter_under_s(meter, time_s);
    meter->moves++;
    meter->last_s = time_s;
    meter->value = value;
    meter->goal = goal;
    meter->lowest = MIN(meter->lowest, value);
    meter->highest = MAX(meter->highest, value);
}

int64_t goal_meter_under_s(const struct goal_meter *meter, int64_t now_s)
{
    return meter->under_goal_s + (meter->value < meter->goal ? MAX(0, now_s - meter->last_s) : 0);
}
