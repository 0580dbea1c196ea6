/* The style sheet of every page. The series' colours are Okabe and Ito's, which readers with any
 * common colour blindness can tell apart; lines differ in their dashes too. */
#pragma once

#include <glib.h>

void style_append(GString *out);
