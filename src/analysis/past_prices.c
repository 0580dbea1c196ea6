#include "analysis/past_prices.h"

#include "analysis/pieces.h"

/* A price that was worked back from a run's money may be off in its last places. */
#define PRICE_TOLERANCE 1e-13

void past_prices_note(struct job_frame *job_frame, const struct run_cost *cost)
{
    if (!job_frame->prices)
        job_frame->prices = g_array_new(false, false, sizeof(struct row_price));
    struct row_price price = {cost->money_per_unit, g_intern_string(cost->currency)};
    g_array_append_val(job_frame->prices, price);
}

static bool are_alike(double price, double other)
{
    return fabs(price - other) <= other * PRICE_TOLERANCE;
}

static bool costs_in_period(const struct job_frame *job_frame, const struct row *row)
{
    struct piece_cursor pieces = pieces_of(job_frame, row, NULL);
    struct piece piece;
    return pieces_next(&pieces, &piece) && piece.charge > 0;
}

struct prices_seen {
    double money_per_unit; /* NaN until a run has been seen */
    const char *currency;
    bool has_several_prices;
    bool has_several_currencies;
    int64_t unpriced_runs;
};

static void see_price(struct prices_seen *seen, const struct row_price *price)
{
    if (isnan(seen->money_per_unit))
        seen->money_per_unit = price->money_per_unit;
    if (!seen->currency)
        seen->currency = price->currency;
    seen->has_several_prices |= !are_alike(price->money_per_unit, seen->money_per_unit);
    seen->has_several_currencies |= price->currency && price->currency != seen->currency;
    seen->unpriced_runs += price->money_per_unit == 0 && !price->currency;
}

bool past_prices_settle(struct job_frame *job_frame)
{
    struct job_frame_setting *setting = &job_frame->setting;
    struct row_price today = {setting->money_per_unit, g_intern_string(setting->currency)};
    struct prices_seen seen = {NAN};
    for (size_t i = 0; job_frame->prices && i < job_frame->count; i++) {
        struct row_price *price = &g_array_index(job_frame->prices, struct row_price, i);
        if (isnan(price->money_per_unit))
            *price = today;
        if (costs_in_period(job_frame, &job_frame->rows[i]))
            see_price(&seen, price);
    }
    if (seen.currency)
        setting->currency = seen.has_several_currencies ? NULL : seen.currency;
    if (seen.has_several_prices)
        setting->money_per_unit = NAN;
    else if (!isnan(seen.money_per_unit) && !are_alike(seen.money_per_unit, today.money_per_unit))
        setting->money_per_unit = seen.money_per_unit;
    bool has_had_price = today.money_per_unit > 0 || seen.has_several_prices;
    setting->unpriced_runs = setting->currency && has_had_price ? seen.unpriced_runs : 0;
    return !seen.has_several_currencies;
}
