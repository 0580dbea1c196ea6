/* maui.cfg, qmgr's lines, pbsnodes' and a table of balances, parted by form feeds. */
#include "formats/pbs/site.h"
#include "fuzz/support/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    slurm_parser *const parsers[] = {maui_parse_config, pbs_parse_qmgr, pbs_parse_nodes,
                                     gold_parse_balances};
    g_autofree char *text = input_text(data, size);
    g_auto(GStrv) files = g_strsplit(text, "\f", G_N_ELEMENTS(parsers));
    g_autoptr(SlurmSite) site = slurm_site_new();
    g_autoptr(GError) error = NULL;
    site->cluster->file = "input";
    for (size_t i = 0; i < G_N_ELEMENTS(parsers) && files[i]; i++) {
        (void)pbs_parser_for(files[i]);
        if (*files[i] && !parsers[i](site, files[i], "input", &error))
            return 0;
    }
    g_autoptr(SlurmImport) import = pbs_import(site, 3600, &error);
    g_assert(import || error);
    return 0;
}
