/* An error is a stable word for programs and a sentence for people. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define ERROR_LIST(X)                             \
    X(ERROR_BAD_MESSAGE, "bad_message")           \
    X(ERROR_BAD_REQUEST, "bad_request")           \
    X(ERROR_UNKNOWN_METHOD, "unknown_method")     \
    X(ERROR_UNKNOWN_KEY, "unknown_key")           \
    X(ERROR_UNAUTHENTICATED, "unauthenticated")   \
    X(ERROR_FORBIDDEN, "forbidden")               \
    X(ERROR_NO_SUCH_MODEL, "no_such_model")       \
    X(ERROR_MODEL_EXISTS, "model_exists")         \
    X(ERROR_NO_SUCH_SNAPSHOT, "no_such_snapshot") \
    X(ERROR_SNAPSHOT_EXISTS, "snapshot_exists")   \
    X(ERROR_NO_CHALLENGER, "no_challenger")       \
    X(ERROR_BAD_EXPORT, "bad_export")             \
    X(ERROR_BAD_OPTION, "bad_option")             \
    X(ERROR_BAD_FEATURE, "bad_feature")           \
    X(ERROR_BAD_LABEL, "bad_label")               \
    X(ERROR_BAD_WEIGHT, "bad_weight")             \
    X(ERROR_UNKNOWN_ID, "unknown_id")             \
    X(ERROR_SEQ_GAP, "seq_gap")                   \
    X(ERROR_DIVERGED, "diverged")                 \
    X(ERROR_PAUSED, "paused")                     \
    X(ERROR_NOT_LINEAR, "not_linear")             \
    X(ERROR_LIMIT_EXCEEDED, "limit_exceeded")     \
    X(ERROR_OUT_OF_MEMORY, "out_of_memory")       \
    X(ERROR_STORAGE_FAILED, "storage_failed")     \
    X(ERROR_DAMAGED_FILE, "storage_failed")       \
    X(ERROR_DAMAGED_MODEL, "damaged_model")       \
    X(ERROR_BAD_ADDRESS, "bad_address")           \
    X(ERROR_TLS, "tls_failed")                    \
    X(ERROR_CONNECTION, "connection_failed")

#define ERROR_ENUMERATOR(code, word) code,
enum error_code { ERROR_LIST(ERROR_ENUMERATOR) ERROR_CODES };

struct error {
    enum error_code code;
    char message[512];
    uint64_t expected; /* only for ERROR_SEQ_GAP */
};

const char *error_word(enum error_code code);

__attribute__((cold, format(printf, 3, 4))) void
error_set(struct error *error, enum error_code code, const char *format, ...);

/* Puts a caller's context before the message: "row 7: ...". */
__attribute__((cold, format(printf, 2, 3))) void error_prefix(struct error *error,
                                                              const char *format, ...);

/* Adds a word to a message that ends in a colon, or in such words. */
void error_list(struct error *error, const char *word);

void error_set_memory(struct error *error);

/* These are false, so that a check reads `return FAIL(...)`. */
#define FAIL(error, ...) (error_set(error, __VA_ARGS__), false)
#define FAIL_MEMORY(error) (error_set_memory(error), false)
