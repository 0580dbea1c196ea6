#include "report/live.h"

#include "report/html.h"
#include "report/reason_words.h"

/* Without scripts there is nothing to refresh. */
#define REFRESH_S 3600

char *portal_html(void)
{
    struct page page = page_begin("UTC");
    g_autoptr(Json) reasons = json_object();
    for (enum reason reason = REASON_NONE + 1; reason < REASON_COUNT; reason++)
        json_put_text(reasons, reason_name(reason), reason_words(reason));
    page_data(&page, "reasons", reasons);
    html(&page, "<noscript><p>The portal needs scripts. <a href=\"./\">The cluster's totals</a> "
                "do not.</p></noscript><div id=\"portal\"></div>");
    return page_finish(&page, "Your jobs and accounts", "", REFRESH_S);
}
