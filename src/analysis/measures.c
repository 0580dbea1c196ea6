#include "analysis/measures.h"

enum accuracy_class accuracy_classify(const struct accuracy_rules *rules, int64_t runtime_s,
                                      int64_t time_limit_s, bool timed_out)
{
    if (timed_out || runtime_s >= time_limit_s)
        return ACCURACY_OVERSTAYER;
    if (runtime_s <= rules->no_stay_runtime_s && time_limit_s >= rules->no_stay_limit_s)
        return ACCURACY_NO_STAYER;
    double accuracy = (double)runtime_s / (double)time_limit_s;
    return accuracy < rules->understay_below ? ACCURACY_UNDERSTAYER : ACCURACY_NORMAL;
}

const char *accuracy_class_name(enum accuracy_class class)
{
    static const char *const names[] = {"no_stayer", "understayer", "normal", "overstayer"};
    return names[class];
}
