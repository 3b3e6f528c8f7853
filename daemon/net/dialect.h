/* What differs between the protocols that a connection may speak. */
#pragma once

#include "proto/errors.h"

struct connection;

struct dialect {
    bool (*open)(struct connection *connection); /* false if memory ran out */
    void (*free)(struct connection *connection);

    /* Takes something from the input, and may begin a call. False if it needs more input. */
    bool (*take)(struct connection *connection);
    void (*end_call)(struct connection *connection, bool succeeded);

    void (*say_last)(struct connection *connection, const struct error *error);
    void (*wind_down)(struct connection *connection);
};

extern const struct dialect dialect_of_calls; /* MessagePack-RPC */
extern const struct dialect dialect_of_lines; /* InfluxDB's line protocol */
