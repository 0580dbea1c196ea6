#pragma once

#include "cli/command.h"

extern const struct command model_fit_command;
extern const struct command model_generate_command;
