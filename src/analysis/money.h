/* Money in a currency's smallest coins. */
#pragma once

#include "base/text.h"

/* By ISO 4217: 2 for EUR, 0 for JPY, 3 for KWD; and 2 for any other name. */
int currency_decimals(const char *currency);
/* How many coins make one of the currency. */
double coins_per_unit(int decimals);
/* The nearest whole number of coins. A half goes up, as in commerce. */
double money_to_coins(double amount, int decimals);
/* Rounded, with all its decimals: `1204.50`. */
struct number_text money_plain(double amount, int decimals);
/* The same for people: `1,204.50`. */
struct number_text money_format(double amount, int decimals);
