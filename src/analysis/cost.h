/* What runs cost, in service units and in money. */
#pragma once

#include "analysis/pieces.h"

struct cost {
    double charge; /* micro_units */
    double money;  /* summed only where rows have prices of their own; read it with cost_money */
};

static inline struct cost piece_cost(const struct job_frame *job_frame, const struct piece *piece)
{
    struct cost cost = {(double)piece->charge};
    if (isnan(job_frame->setting.money_per_unit))
        cost.money =
            cost.charge / MICRO_PER_UNIT *
            g_array_index(job_frame->prices, struct row_price, piece->row - job_frame->rows)
                .money_per_unit;
    return cost;
}

static inline struct cost cost_part(struct cost cost, double fraction)
{
    return (struct cost){cost.charge * fraction, cost.money * fraction};
}

static inline void cost_add(struct cost *sum, struct cost more)
{
    sum->charge += more.charge;
    sum->money += more.money;
}

/* Money keeps nine places, which is all but the noise of arithmetic in binary. */
static inline double money_without_noise(double money)
{
    return round(money * 1e9) / 1e9;
}

/* At one price it is a single product, which gathers no error however many runs there are. */
static inline double cost_money(struct cost cost, const struct job_frame_setting *setting)
{
    if (isnan(setting->money_per_unit))
        return money_without_noise(cost.money);
    return round(cost.charge) / MICRO_PER_UNIT * setting->money_per_unit;
}
