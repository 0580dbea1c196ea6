#include "daemon/api/portal/logins.h"

#include "daemon/core/scheduler.h"
#include "model/error_code.h"

#include <errno.h>
#include <sys/random.h>

#define SECRET_BYTES 32
/* Of links, and of sessions. One more ends the oldest. */
#define MOST_OF_ONE_USER 20

/* The table is by these, so that the time that a lookup takes tells nothing of a secret. */
static char *digest_of(const char *secret)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, secret ? secret : "", -1);
}

static void make_room(GHashTable *logins, const struct login *newcomer)
{
    int64_t now_us = g_get_monotonic_time();
    const char *oldest = NULL;
    int64_t oldest_us = INT64_MAX;
    int count = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, logins);
    for (void *digest = NULL, *value = NULL; g_hash_table_iter_next(&each, &digest, &value);) {
        const struct login *login = value;
        if (login->until_us <= now_us) {
            g_hash_table_iter_remove(&each);
        } else if (login->uid == newcomer->uid && login->is_link == newcomer->is_link) {
            count++;
            oldest = login->until_us < oldest_us ? digest : oldest;
            oldest_us = MIN(oldest_us, login->until_us);
        }
    }
    if (count >= MOST_OF_ONE_USER)
        g_hash_table_remove(logins, oldest);
}

static char *add(struct scheduler *scheduler, struct login login, GError **error)
{
    guchar bytes[SECRET_BYTES];
    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes) {
        (void)failure(error, "cannot make a secret: %s", g_strerror(errno));
        return NULL;
    }
    char *secret = g_compute_checksum_for_data(G_CHECKSUM_SHA256, bytes, sizeof bytes);
    login.until_us =
        g_get_monotonic_time() + (login.is_link ? LINK_LASTS_S : SESSION_LASTS_S) * G_USEC_PER_SEC;
    make_room(scheduler->logins, &login);
    g_hash_table_insert(scheduler->logins, digest_of(secret), g_memdup2(&login, sizeof login));
    return secret;
}

static const struct login *find(struct scheduler *scheduler, const char *secret, bool is_link)
{
    g_autofree char *digest = digest_of(secret);
    const struct login *login = g_hash_table_lookup(scheduler->logins, digest);
    return login && login->is_link == is_link && g_get_monotonic_time() < login->until_us ? login
                                                                                          : NULL;
}

char *logins_new_link(struct scheduler *scheduler, const struct caller *caller, GError **error)
{
    return add(scheduler, (struct login){caller->uid, caller->gid, true}, error);
}

char *logins_use_link(struct scheduler *scheduler, const char *token, GError **error)
{
    const struct login *link = find(scheduler, token, true);
    if (!link) {
        (void)failure_as(error, CODE_DENIED, NULL,
                         "this link has been used, or is too old; `mete login` prints a new one");
        return NULL;
    }
    struct login session = {link->uid, link->gid};
    logins_end(scheduler, token);
    return add(scheduler, session, error);
}

const struct login *logins_find(struct scheduler *scheduler, const char *key)
{
    return find(scheduler, key, false);
}

void logins_end(struct scheduler *scheduler, const char *key)
{
    g_autofree char *digest = digest_of(key);
    g_hash_table_remove(scheduler->logins, digest);
}
