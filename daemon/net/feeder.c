/* A connection that sends lines. It never reads, so it is told nothing, and cannot know what to
 * send again: a line that cannot be saved is held until it can, and a stop waits for what has
 * arrived. */
#include "daemon/lines/intake.h"
#include "daemon/net/connection.h"

#include <sys/ioctl.h>

enum {
    PAUSE_MS = 100,  /* before a line is tried again */
    QUOTE_MS = 1000, /* how long an open quote may hold up the lines behind it */
    DRAIN_MS = 2000, /* how long a stop waits for a sender to fall silent, or a disk to recover */
    FULL_TIMESTAMP_DIGITS = 19,
};

struct feeder {
    struct intake intake;
    uint64_t held;                     /* the number of the latest line that had to wait */
    uint64_t unclosed, unclosed_until; /* the number of a line whose quote is open, and its time */
    uint64_t drain_until;              /* 0 until the daemon stops */
    uint64_t owed; /* it then ends when the connection has received so many bytes */
};

static uint64_t now(const struct connection *connection)
{
    return uv_now(connection->server->loop);
}

static bool open_feeder(struct connection *connection)
{
    static const struct grant to_learn = {RIGHT_LEARN, ""};
    connection->call.grant = &to_learn;
    connection->feeder = heap_zeroed(sizeof *connection->feeder);
    if (connection->feeder)
        connection->feeder->intake.reader.unit = 1;
    return connection->feeder;
}

static void free_feeder(struct connection *connection)
{
    if (connection->feeder)
        intake_release(&connection->feeder->intake);
    heap_free(connection->feeder);
}

/* It does not linger, since a reset is all that tells the sender to stop. */
static void hang_up(struct connection *connection)
{
    connection->refusing = connection->quiet = true;
}

static void give_up(struct connection *connection, const struct error *error)
{
    connection_warn(connection, "a sender of lines was cut off", error);
    hang_up(connection);
}

static void hold_line(struct connection *connection, const struct error *error)
{
    struct feeder *feeder = connection->feeder;
    if (feeder->held != feeder->intake.reader.number)
        connection_warn(connection, "lines are held back", error);
    feeder->held = feeder->intake.reader.number;
    connection->activity = PAUSED;
    connection_set_alarm(connection, PAUSE_MS);
}

static void end_call(struct connection *connection, bool succeeded)
{
    struct feeder *feeder = connection->feeder;
    const struct error *error = &connection->call.error;
    if (succeeded)
        return;
    if (intake_skip(&feeder->intake, &connection->call)) {
        connection_warn(connection, "a line was skipped", error);
    } else if (feeder->drain_until && now(connection) >= feeder->drain_until) {
        give_up(connection, error);
    } else {
        hold_line(connection, error);
    }
}

/* Any site's page can have a browser post to this port, and the body would be learnt. */
static bool check_opening(struct text first, struct error *error)
{
    static const struct text verbs[] = {TEXT("POST /"), TEXT("GET /"), TEXT("HEAD /"),
                                        TEXT("PUT /"), TEXT("OPTIONS /")};
    for (size_t i = 0; i < COUNT_OF(verbs); i++)
        if (first.size >= verbs[i].size && memcmp(first.bytes, verbs[i].bytes, verbs[i].size) == 0)
            return FAIL(error, ERROR_BAD_MESSAGE, "it speaks HTTP, which belongs on --http");
    return first.size < 2 || !tls_is_greeting(first) ||
           FAIL(error, ERROR_TLS, "it speaks TLS, and this port does not");
}

static int descriptor_of(const struct connection *connection)
{
    int descriptor = -1;
    uv_fileno(&connection->socket.handle, &descriptor);
    return descriptor;
}

static void note_arrivals(struct connection *connection)
{
    int waiting;
    if (ioctl(descriptor_of(connection), FIONREAD, &waiting) == 0)
        connection->feeder->owed = connection->received + (uint64_t)waiting;
}

static bool is_drained(struct connection *connection)
{
    if (now(connection) < connection->feeder->drain_until)
        note_arrivals(connection);
    return connection->feeder->drain_until && connection->received >= connection->feeder->owed;
}

static bool ends_in_full_timestamp(struct text line)
{
    size_t digits = 0;
    const char *at = line.bytes + line.size - 1;
    for (; at > line.bytes && *at >= '0' && *at <= '9'; at--)
        digits++;
    return digits == FULL_TIMESTAMP_DIGITS && *at == ' ';
}

/* libuv reports a reset that comes right behind some bytes as a plain end. */
static bool was_reset(const struct connection *connection)
{
    int failure = 0;
    getsockopt(descriptor_of(connection), SOL_SOCKET, SO_ERROR, &failure,
               &(socklen_t){sizeof failure});
    return failure || connection->muted;
}

/* A sender that dies in mid-line ends just as one that left out its last newline. So the line is
 * trusted only if it cannot have been any longer, or is all that was sent, as by printf. */
static bool take_unended_line(struct connection *connection, struct text line)
{
    struct intake *intake = &connection->feeder->intake;
    struct error *error = &connection->call.error;
    bool alone = intake->reader.number == 1 && !connection->quiet && !was_reset(connection);
    if (alone || ends_in_full_timestamp(line)) {
        buffer_append(&connection->input, "\n", 1);
        if (!connection->input.failed)
            return true;
    }
    error_set(error, ERROR_BAD_MESSAGE, "%s has no newline, so it may have been cut short",
              QUOTE(line));
    intake_count_bad(intake, &connection->call);
    connection_warn(connection, "a line was skipped", error);
    connection->consumed = connection->input.size;
    return false;
}

/* Returns whether there is something to take after all. */
static bool run_dry(struct connection *connection, struct text rest)
{
    if (rest.size == 0)
        intake_release(&connection->feeder->intake);
    if (connection->input_ended)
        return rest.size > 0 && take_unended_line(connection, rest);
    connection->input_ended = connection->quiet = is_drained(connection);
    return connection->input_ended;
}

static void await_quote(struct connection *connection)
{
    struct feeder *feeder = connection->feeder;
    if (feeder->unclosed == feeder->intake.reader.number)
        return;
    feeder->unclosed = feeder->intake.reader.number;
    feeder->unclosed_until = now(connection) + QUOTE_MS;
    connection_set_alarm(connection, QUOTE_MS);
}

static bool is_final(const struct connection *connection)
{
    const struct feeder *feeder = connection->feeder;
    return connection->input_ended || (feeder->unclosed == feeder->intake.reader.newlines + 1 &&
                                       now(connection) >= feeder->unclosed_until);
}

static bool take(struct connection *connection)
{
    struct intake *intake = &connection->feeder->intake;
    struct call *call = &connection->call;
    struct text unread = connection_unread(connection);
    if (intake->reader.newlines == 0 && !check_opening(unread, &call->error)) {
        give_up(connection, &call->error);
        return false;
    }
    enum intake_step step = intake_next(intake, &unread, is_final(connection), call);
    connection->consumed = connection->input.size - unread.size;
    connection->effort += intake->effort;
    if (step == INTAKE_BEGUN)
        connection->activity = CALLING;
    else if (step == INTAKE_FAILED)
        end_call(connection, false);
    else if (step == INTAKE_UNCLOSED)
        await_quote(connection);
    return (step != INTAKE_PARTIAL && step != INTAKE_UNCLOSED) || run_dry(connection, unread);
}

static void say_last(struct connection *connection, const struct error *error)
{
    if (error->code == ERROR_OUT_OF_MEMORY) /* any other has been logged */
        give_up(connection, error);
}

static void wind_down(struct connection *connection)
{
    if (!connection->server->stopping) {
        hang_up(connection);
        return;
    }
    connection->feeder->drain_until = now(connection) + DRAIN_MS;
    note_arrivals(connection);
}

const struct dialect dialect_of_lines = {open_feeder, free_feeder, take,
                                         end_call,    say_last,    wind_down};
