/* Address ranges, and the rule on where the daemon may listen. No socket is opened. */
#include "daemon/access/exposure.h"
#include "daemon/access/tokens.h"
#include "tests/unit/support/check.h"

#include <openssl/ssl.h>

static struct error error;

static struct addresses resolved(const char *text)
{
    struct addresses addresses;
    check_case("%s", text);
    assert_that(address_resolve(text, &addresses, &error));
    return addresses;
}

static bool may_listen(const struct policy *policy, const char *text, enum carriage carriage)
{
    struct addresses addresses = resolved(text);
    return exposure_check(policy, &addresses, carriage, &error);
}

TEST(only_this_machine_needs_no_guard)
{
    static const char *const local[] = {"127.0.0.1:1", "127.255.0.9:1", "[::1]:1",
                                        "[::ffff:127.0.0.1]:1", "/run/socket"};
    static const char *const open[] = {"0.0.0.0:1",  "[::]:1",          "[::ffff:0.0.0.0]:1",
                                       "0:1",        "[::127.0.0.1]:1", "[::ffff:192.0.2.1]:1",
                                       "128.0.0.1:1"};
    for (enum carriage carriage = CARRIES_TOKENS; carriage <= CARRIES_NO_TOKENS; carriage++) {
        for (size_t i = 0; i < COUNT_OF(local); i++)
            assert_that(may_listen(&POLICY_DEFAULTS, local[i], carriage));
        for (size_t i = 0; i < COUNT_OF(open); i++)
            assert_that(!may_listen(&POLICY_DEFAULTS, open[i], carriage));
    }
}

TEST(every_address_of_a_name_counts)
{
    struct addresses addresses = resolved("127.0.0.1:1");
    addresses.each[addresses.count++] = resolved("192.0.2.1:1").each[0];
    assert_that(!exposure_check(&POLICY_DEFAULTS, &addresses, CARRIES_TOKENS, &error));
}

static void assert_guards(const struct policy *policy, bool with_tokens, bool without)
{
    assert_exactly(may_listen(policy, "0.0.0.0:1", CARRIES_TOKENS), with_tokens);
    assert_exactly(may_listen(policy, "0.0.0.0:1", CARRIES_NO_TOKENS), without);
}

TEST(the_guard_must_suit_the_protocol)
{
    struct token token = {0};
    assert_guards(&(struct policy){.tokens = &token}, true, false);
    assert_guards(&(struct policy){.allowed.count = 1}, false, true);

    struct policy secure = {.tls = SSL_CTX_new(TLS_server_method())};
    assert_guards(&secure, false, false);
    SSL_CTX_set_verify(secure.tls, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
    assert_guards(&secure, false, true);
    SSL_CTX_free(secure.tls);
}

TEST(a_range_holds_just_its_addresses)
{
    static const struct {
        const char *range, *inside, *outside;
    } cases[] = {
        {"10.1.2.3", "10.1.2.3:1", "10.1.2.2:1"},
        {"10.1.16.0/20", "10.1.31.255:1", "10.1.32.0:1"},
        {"10.1.16.0/20", "[::ffff:10.1.16.0]:1", "[::ffff:10.1.15.255]:1"},
        {"::ffff:10.0.0.0/104", "10.9.9.9:1", "11.0.0.0:1"},
        {"0.0.0.0/0", "255.1.1.1:1", "[::1]:1"},
        {"::/0", "[2001:db8::1]:1", "10.1.2.3:1"},
        {"2001:db8::/33", "[2001:db8:7fff::1]:1", "[2001:db8:8000::]:1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct networks networks = {.count = 1};
        assert_that(network_parse(&networks.each[0], cases[i].range, &error));
        struct addresses inside = resolved(cases[i].inside), outside = resolved(cases[i].outside);
        assert_that(networks_hold(&networks, inside.each));
        assert_that(!networks_hold(&networks, outside.each));
    }
}

TEST(a_doubtful_range_is_refused)
{
    static const char *const ranges[] = {"10.1",          "10.0.0.0/", "10.0.0.0/33", "10.0.0.0/-8",
                                         "10.0.0.0/8x",   "/8",        "10.1.2.3/2",  "::/129",
                                         "10.0.0.1, ::1", "localhost"};
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        check_case("%s", ranges[i]);
        assert_that(!network_parse(&(struct network){0}, ranges[i], &error));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_this_machine_needs_no_guard),
        cmocka_unit_test(every_address_of_a_name_counts),
        cmocka_unit_test(the_guard_must_suit_the_protocol),
        cmocka_unit_test(a_range_holds_just_its_addresses),
        cmocka_unit_test(a_doubtful_range_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
