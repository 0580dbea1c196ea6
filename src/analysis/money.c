#include "analysis/money.h"

#include <math.h>
#include <string.h>

/* A decimal price is not exact in binary, so a true half may come out this much too low. */
#define RELATIVE_ERROR 1e-15

int currency_decimals(const char *currency)
{
    g_autofree char *code = g_ascii_strup(currency ? currency : "", -1);
    if (text_list_has("BIF,CLP,DJF,GNF,ISK,JPY,KMF,KRW,PYG,RWF,UGX,VND,VUV,XAF,XOF,XPF", code))
        return 0;
    return text_list_has("BHD,IQD,JOD,KWD,LYD,OMR,TND", code) ? 3 : 2;
}

double coins_per_unit(int decimals)
{
    return pow(10, decimals);
}

double money_to_coins(double amount, int decimals)
{
    double coins = amount * coins_per_unit(decimals);
    return round(coins + coins * RELATIVE_ERROR);
}

struct number_text money_plain(double amount, int decimals)
{
    struct number_text out;
    g_snprintf(out.text, sizeof out.text, "%.*f", decimals,
               money_to_coins(amount, decimals) / coins_per_unit(decimals));
    return out;
}

struct number_text money_format(double amount, int decimals)
{
    struct number_text out =
        number_format(money_to_coins(amount, decimals) / coins_per_unit(decimals), decimals);
    const char *point = strchr(out.text, '.');
    size_t shown = point ? strlen(point + 1) : 0;
    if (!point && decimals > 0)
        g_strlcat(out.text, ".", sizeof out.text);
    for (; shown < (size_t)decimals; shown++)
        g_strlcat(out.text, "0", sizeof out.text);
    return out;
}
