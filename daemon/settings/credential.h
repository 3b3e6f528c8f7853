/* Files that only root may read. systemd copies them for the service as it starts, and the copy of
 * /etc/learnd/server.key is the credential named etc_learnd_server.key. */
#pragma once

#include "daemon/access/certificates.h"

/* A copy is never renewed. This is what is known of its file since, and how much is demanded. */
enum freshness { MAY_HAVE_CHANGED, NOT_SEEN_TO_CHANGE, UNCHANGED };

/* Gives the path to read: the file itself if it may be read, and else its copy. */
bool credential_locate(const char *path, enum freshness demanded, char found[PATH_MAX],
                       struct error *error);
bool credential_locate_certificates(const struct certificates *named, enum freshness demanded,
                                    struct certificates *found, struct error *error);
