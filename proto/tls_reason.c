#include "proto/tls_reason.h"

#include <openssl/err.h>
#include <string.h>

/* The first of the errors is the root of the rest. */
const char *tls_reason(void)
{
    unsigned long first = ERR_get_error();
    ERR_clear_error();
    const char *reason =
        ERR_SYSTEM_ERROR(first) ? strerror(ERR_GET_REASON(first)) : ERR_reason_error_string(first);
    return reason ? reason : "OpenSSL gives no reason";
}
