#include "cli/whatif/study.h"

#include "base/text.h"
#include "replay/trial.h"

void study_flags_clear(struct study_flags *flags)
{
    g_free(flags->output);
    g_strfreev(flags->overrides);
    variation_flags_clear(&flags->variation);
    g_free(flags->period);
    g_free(flags->repeats);
    g_free(flags->workers);
    g_free(flags->state);
    job_file_flags_clear(&flags->files);
}

static bool read_period(const char *text, int64_t *period_s, GError **error)
{
    return !text ||
           (duration_parse(text, 0, period_s, NULL) && *period_s > 0 && *period_s < TIME_NEVER) ||
           usage_failure(error, "--period: `%s` is not a length of time such as 14d", text);
}

static bool read_repeats(const char *text, int32_t *repeats, GError **error)
{
    int64_t count = -1;
    if (text && !text_to_integer(text, 0, REPEATS_MAX, &count, NULL))
        return usage_failure(error, "--repeats: `%s` is not a whole number from 0 to %d", text,
                             REPEATS_MAX);
    *repeats = (int32_t)count;
    return true;
}

static bool open_output(struct study_setting *setting, const struct study_flags *flags,
                        name_list policies, GError **error)
{
    const char *path = flags->output;
    setting->output_is_stdout = g_str_equal(path, "-");
    if (setting->output_is_stdout && flags->as_json)
        return usage_failure(error, "`-o -` and --json cannot share the output");
    if (!output_spares_inputs("-o", path, setting->input.paths, error) ||
        !output_spares_inputs("-o", path, policies, error) ||
        !output_spares_inputs("-o", path, (const char *[]){flags->variation.machine, NULL}, error))
        return false;
    setting->output = output_file_open(path, error);
    return setting->output != NULL;
}

bool study_setting_read(struct study_setting *setting, const struct study_flags *flags,
                        name_list policies, char **operands, GError **error)
{
    return variation_from_flags(&flags->variation, &setting->variation, error) &&
           read_period(flags->period, &setting->period_s, error) &&
           read_repeats(flags->repeats, &setting->repeats, error) &&
           workers_from_flag(flags->workers, &setting->workers, error) &&
           replay_input_open(&setting->input, (name_list)operands, &flags->files, flags->state,
                             error) &&
           (!flags->output || open_output(setting, flags, policies, error));
}

void study_setting_clear(struct study_setting *setting)
{
    replay_input_clear(&setting->input);
    output_file_free(setting->output);
}
