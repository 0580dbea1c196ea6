/* How an elastic cap has kept the goal that was promised to users. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Starts zeroed. */
struct goal_meter {
    int64_t moves;
    int64_t first_s;
    int64_t last_s;
    double value; /* since last_s */
    double goal;
    double lowest;
    double highest;
    int64_t under_goal_s; /* up to last_s */
};

/* The cap became `value`. Times must not go back. */
void goal_meter_move(struct goal_meter *meter, int64_t time_s, double value, double goal);
/* The time under the goal, from the first move until `now_s`. */
int64_t goal_meter_under_s(const struct goal_meter *meter, int64_t now_s);
