/* A forecast's scenario, with its policy and its built-in models. */
#include "replay/forecast/scenario.h"
#include "fuzz/support/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = input_text(data, size);
    g_autoptr(GError) error = NULL;
    if (input_leads_outside(text))
        return 0;
    g_autoptr(Scenario) scenario =
        scenario_load(input_file((const uint8_t *)text, strlen(text)), NULL, &error);
    g_assert(scenario || error);
    return 0;
}
