#include "base/error.h"

GQuark mete_error_quark(void)
{
    return g_quark_from_static_string("mete");
}
