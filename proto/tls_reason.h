#pragma once

/* Why OpenSSL's last call failed. This empties its queue of errors. */
const char *tls_reason(void);
