/* slurm.conf, then sacctmgr's accounts, its QOS and the reservations, parted by form feeds. No
 * limit of an imported policy may be found tighter than that policy itself. */
#include "formats/slurm/import.h"
#include "fuzz/support/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    slurm_parser *const parsers[] = {slurm_parse_conf, slurm_parse_accounts, slurm_parse_qos,
                                     slurm_parse_reservations};
    g_autofree char *text = input_text(data, size);
    g_auto(GStrv) files = g_strsplit(text, "\f", G_N_ELEMENTS(parsers));
    g_autoptr(SlurmSite) site = slurm_site_new();
    g_autoptr(GError) error = NULL;
    if (!*files || input_leads_outside(text))
        return 0;
    const char *const names[] = {"nowhere/conf", "accounts", "qos", "reservations"};
    for (size_t i = 0; i < G_N_ELEMENTS(parsers) && files[i]; i++)
        if ((i == 0 || *files[i]) && !parsers[i](site, files[i], names[i], &error))
            return 0;
    g_autoptr(SlurmImport) import = slurm_import(site, &error);
    g_assert(import || error);
    if (!import)
        return 0;

    g_autoptr(GPtrArray) tighter = slurm_tighter_limits(import, import->policy);
    guint left_out = 0;
    for (guint i = 0; i < import->omissions->len; i++)
        left_out += ((struct slurm_omission *)import->omissions->pdata[i])->is_limit;
    g_assert_cmpuint(tighter->len, ==, left_out);
    return 0;
}
