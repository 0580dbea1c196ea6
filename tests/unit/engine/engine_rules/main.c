#include "stage.h"

int main(void)
{
    return run_placement_tests() + run_opening_tests() + run_fairshare_tests() +
           run_change_tests() + run_preemption_tests() + run_explanation_tests() +
           run_observed_run_tests() + run_prediction_tests() + run_prospect_tests() +
           run_earmark_tests() + run_line_tests() + run_slack_tests() + run_scout_tests();
}
